"""Generalised variance inflation factors, and the terms that share their information."""

import numpy as np
import pandas as pd

from shortlist.arrays import Flags, Floats
from shortlist.core.diagnosis import MOST_FINDINGS, Check, Finding
from shortlist.design.design import Design
from shortlist.errors import listing
from shortlist.inference.diagnostics.rewriting import without
from shortlist.kernels.reduce import triangular_factor
from shortlist.models.least_squares import solve

INFLATED = 10.0  # for each coefficient, beyond what chance gives with this many rows
PARTNER = 0.5  # a partner's partial correlation, as a share of the closest partner's


class Collinearity:
    """A term is judged given its margins, and without the terms that are built from it."""

    def __init__(self, design: Design) -> None:
        self.design, x, owner = design, design.x, design.owner
        if not design.formula.intercept:
            x, owner = np.column_stack([np.ones(design.n), x]), np.append(-1, owner)
        factor = triangular_factor(x, x[:, 0], design.unequal_weights)
        if design.formula.two_part:  # a column vies only with those of its own part
            second = np.array([*(term.part for term in design.formula.terms), 0, 0], bool)
            second = second[np.append(owner, -1)]
            factor = np.vstack([factor * ~second, factor[1:] * second])
        solution = solve(factor, intercept=True)
        active = solution.active
        self.columns, self.root = factor[:, :-1][:, active].T, solution.root[active]
        self.owner = owner[active]
        self.reads = [
            {(name, term.part) for node in term.variables for name in node.names()}
            for term in design.formula.terms
        ]

    def table(self) -> pd.DataFrame:
        """`vif` is the GVIF for each coefficient, and `se_factor` its square root."""
        count = len(self.design.terms)
        df = np.bincount(self.owner + 1, minlength=count + 1)[1:]
        logs = np.array([self._log_gvif(place) if df[place] else np.inf for place in range(count)])
        vif = np.exp(logs / np.maximum(df, 1))
        with np.errstate(over="ignore"):
            columns = {"df": df, "gvif": np.exp(logs), "vif": vif, "se_factor": np.sqrt(vif)}
        return pd.DataFrame({"term": list(self.design.terms), **columns})

    def check(self, table: pd.DataFrame) -> Check | None:
        design, vif = self.design, table.vif.where(table.df > 0, 0.0).to_numpy()
        if len(vif) < 2 or len(self.owner) >= design.n:
            return None
        by_chance = (design.n - 1) / (design.n - len(self.owner))
        findings: list[Finding] = []
        told: set[int] = set()
        # Of two terms that are inflated alike, the later is the one to go.
        for place in np.argsort(vif.round(6), kind="stable")[::-1].tolist():
            if vif[place] < INFLATED * by_chance or len(findings) == MOST_FINDINGS:
                break
            if told.isdisjoint((place, *design.formula.parents[place])):
                partners = self._partners(place)
                told |= {place, *partners}
                findings.append(self._finding(place, partners, vif[place]))
        return Check("collinearity", "largest VIF", vif.max(), findings=findings)

    def _finding(self, place: int, partners: list[int], vif: float) -> Finding:
        terms, term = self.design.terms, self.design.terms[place]
        others = listing((terms[other] for other in partners), most=6)
        shared = f"{term} is nearly determined by {others}"
        if len(partners) == 1:
            shared = f"{others} and {term} carry nearly the same information"
        return Finding(
            "collinearity",
            f"{shared} (VIF {vif:,.1f}), so their separate effects are poorly known.",
            f"Remove {term}, or keep whichever of them matters more to the question.",
            without(self.design, [place]),
        )

    def _kin(self, place: int) -> tuple[Flags, Flags]:
        """The columns of the term's margins, and of its interactions, powers and other forms."""
        parents, own = self.design.formula.parents, self.reads[place]
        margins = np.isin(self.owner, [-1, *parents[place]])
        built = [
            other != place and (place in parents[other] or (len(own) == 1 and reads == own))
            for other, reads in enumerate(self.reads)
        ]
        return margins, np.array([*built, False])[self.owner] & ~margins

    def _log_gvif(self, place: int) -> float:
        own, (margins, built) = self.owner == place, self._kin(place)
        variance = _log_volume(self.root[built], self.root[own])
        return max(2 * (variance + _log_volume(self.columns[margins], self.columns[own])), 0.0)

    def _partners(self, place: int) -> list[int]:
        """The terms whose estimates are most correlated with this one's."""
        margins, built = self._kin(place)
        aside = np.linalg.qr(self.root[built].T)[0]
        root = self.root - self.root @ aside @ aside.T

        def span(term: int) -> Floats:
            return np.linalg.qr(root[self.owner == term].T)[0]

        own, others = span(place), np.setdiff1d(self.owner[~margins & ~built], [place])
        ties = np.array([np.linalg.norm(own.T @ span(other), 2) for other in others])
        return others[ties >= PARTNER * ties.max()].tolist()


def _log_volume(known: Floats, rows: Floats) -> float:
    """Of the part of `rows` at right angles to `known`."""
    r = np.linalg.qr(np.vstack([known, rows]).T, mode="r")
    return float(np.log(np.abs(np.diagonal(r)[len(known) :])).sum())
