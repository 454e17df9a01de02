"""Writes the manual's tables beside this file. All are simulated, so the truth is known."""

from pathlib import Path

import numpy as np
import pandas as pd
from scipy.special import expit


def woods(rng):
    """Light and grazing matter. Litter and elevation do not."""
    wood = np.arange(160) // 8
    grazed, elevation = np.arange(20) % 2, rng.integers(80, 400, 20)
    light, litter = rng.integers(5, 60, 160), rng.gamma(6, 0.5, 160).round(1)
    level = 1.2 - 0.7 * grazed + rng.normal(0, 0.35, 20)
    return pd.DataFrame(
        {
            "wood": [f"W{each + 1}" for each in wood],
            "grazed": np.where(grazed[wood], "yes", "no"),
            "elevation": elevation[wood],
            "light": light,
            "litter": litter,
            "seedlings": rng.poisson(np.exp(level[wood] + 0.02 * light)),
        }
    )


def pots(rng):
    """Both feeds add 1 g in dry pots. In wet ones, compost adds 4 g and nitrate 7 g."""
    feed, wet = np.arange(48) % 3, np.arange(48) // 24
    mass = np.array([[10, 11, 11], [13, 17, 20]])[wet, feed] + rng.normal(0, 2, 48)
    return pd.DataFrame(
        {
            "feed": np.array(["bare", "compost", "nitrate"])[feed],
            "water": np.where(wet, "wet", "dry"),
            "mass": mass.round(1),
        }
    )


def homes(rng):
    """Damp multiplies the odds of wheeze by 1.8. Smoke causes wheeze too, and goes with damp."""
    smoke, age = rng.random(900) < 0.35, rng.integers(5, 13, 900)
    damp = rng.random(900) < np.where(smoke, 0.55, 0.2)
    wheeze = rng.random(900) < expit(-1.1 + np.log(1.8) * damp + smoke - 0.1 * age)
    answers = {"smoke": smoke, "damp": damp, "wheeze": wheeze}
    return pd.DataFrame({"age": age} | {k: np.where(v, "yes", "no") for k, v in answers.items()})


def patients(rng):
    """Age, stage and albumin matter, and sex does not. Albumin is missing more in the young."""
    age, late = rng.integers(40, 85, 400), rng.random(400) < 0.4
    albumin = rng.normal(40 - 3 * late, 4).round()
    death = rng.exponential(3000 / np.exp(0.04 * (age - 60) + 0.7 * late - 0.08 * (albumin - 40)))
    last_seen = rng.uniform(400, 3000, 400).clip(max=1826)
    lacking = rng.random(400) < expit(-1 - 0.04 * (age - 60))
    return pd.DataFrame(
        {
            "age": age,
            "sex": rng.choice(["female", "male"], 400),
            "stage": np.where(late, "late", "early"),
            "albumin": pd.Series(albumin).mask(lacking).astype("Int64"),
            "days": np.ceil(np.minimum(death, last_seen)).astype(int),
            "died": 1 * (death < last_seen),
        }
    )


def meadow(rng):
    """A rating and a share follow the light. Orchids do too, but sand often has none."""
    light, clay = rng.normal(size=200).round(2), rng.random(200) < 0.5
    vigour = light + rng.logistic(size=200)
    suitable = rng.random(200) < np.where(clay, 0.8, 0.4)
    return pd.DataFrame(
        {
            "light": light,
            "soil": np.where(clay, "clay", "sand"),
            "health": np.array(["poor", "fair", "good"])[np.digitize(vigour, [-1, 1])],
            "cover": (50 + 18 * vigour).clip(0, 100).astype(int),
            "orchids": rng.poisson(np.exp(1.2 + 0.4 * light)) * suitable,
        }
    )


TABLES = {
    "woods": woods,
    "pots": pots,
    "homes": homes,
    "patients": patients,
    "other_hospital": patients,
    "meadow": meadow,
}

if __name__ == "__main__":
    for seed, (name, make) in enumerate(TABLES.items()):
        path = Path(__file__).with_name(f"{name}.csv")
        make(np.random.default_rng(seed)).to_csv(path, index=False, lineterminator="\n")
