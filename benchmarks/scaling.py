"""Time against predictors for the best model of each size. Draws docs/scaling.png."""

from functools import partial
from pathlib import Path

from matplotlib.figure import Figure

from benchmarks.measuring import duration, heading, row, simulate, typical
from benchmarks.peers import PATIENCE, agree, each_size, run_peer

PICTURE = Path(__file__).parents[1] / "docs" / "scaling.png"
STYLES = {"shortlist": ("#0072B2", "o"), "lmSubsets": ("#D55E00", "s"), "leaps": ("#555555", "^")}


def measure():
    times, running = {name: {} for name in STYLES}, set(STYLES)
    heading("predictors", *STYLES)
    for predictors in range(10, 101, 5):
        table = simulate(1000, predictors)
        seconds, answer = typical(partial(each_size, table))
        times["shortlist"][predictors] = seconds
        for name in sorted(running - {"shortlist"}):
            peer = run_peer(name, each_size, table)
            if peer is None or peer.answer is None:
                running.remove(name)
            elif not agree(each_size, answer, peer.answer):
                raise SystemExit(f"{name} gives another answer at {predictors} predictors.")
            else:
                times[name][predictors] = max(peer.seconds, 0.001)  # R's timer counts milliseconds
        row(
            predictors,
            *(duration(own[predictors]) if predictors in own else "" for own in times.values()),
        )
        if seconds > PATIENCE / 3:
            break
    return times


def draw(times):
    figure = Figure(figsize=(7, 4), layout="constrained")
    axes = figure.subplots()
    for name, own in times.items():
        if own:
            colour, marker = STYLES[name]
            axes.plot(list(own), list(own.values()), color=colour, marker=marker, label=name)
    axes.set(yscale="log", xlabel="Predictors", ylabel="Seconds on one core")
    axes.set_title("The best model of each size, on 1,000 rows", loc="left")
    axes.yaxis.set_major_formatter("{x:g}")
    axes.grid(alpha=0.3)
    axes.spines[["top", "right"]].set_visible(False)
    axes.legend(frameon=False)
    figure.savefig(PICTURE, dpi=110)


if __name__ == "__main__":
    draw(measure())
