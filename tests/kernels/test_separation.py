import numpy as np
from scipy.optimize import linprog

from shortlist.kernels.separation import find_separation


def furthest(aim, constraints, sides):
    """How far a separating direction within the unit box can go along `aim`."""
    signed, level = constraints * sides[:, None], constraints[sides == 0]
    zeros = np.zeros(len(signed)), np.zeros(len(level))
    return -linprog(-aim, -signed, zeros[0], level, zeros[1], bounds=(-1, 1)).fun


def test_rows_and_limits_equal_those_of_linear_programmes():
    seen = set()
    for seed in range(24):
        rng = np.random.default_rng(seed)
        x = np.column_stack([np.ones(12), rng.integers(-1, 2, (12, 3)), rng.random(12) < 0.3])
        sides = np.sign(x @ rng.normal(size=5) + rng.normal(size=12)) * (rng.random(12) > 0.15)
        if np.linalg.matrix_rank(x) < 5:
            continue
        units = 10.0 ** rng.integers(-4, 5, 5)
        found = find_separation(x * units, sides, rng.normal(size=5) if seed % 2 else None)
        rows = np.array([furthest(row, x, sides) > 1e-7 for row in x * sides[:, None]])
        assert bool(found) == rows.any()
        if found:
            ways = np.array(
                [[furthest(s * e, x, sides) > 1e-7 for e in np.eye(5)] for s in (1, -1)]
            )
            limits = np.select([ways.all(axis=0), *ways], [np.nan, np.inf, -np.inf])
            np.testing.assert_array_equal(found.limits, limits)
            assert (found.rows == rows).all() and (found.unbounded == ways.any(axis=0)).all()
            moves = x * units @ found.direction
            assert (moves * sides > 0)[rows].all() and np.allclose(moves[~rows], 0)
            seen |= {str(limit) for limit in limits}
    assert seen == {"0.0", "inf", "-inf", "nan"}
