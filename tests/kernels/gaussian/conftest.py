import pytest

from shortlist.kernels.gaussian import cubes, engine, enumeration, search


@pytest.fixture
def always_branch(monkeypatch):
    """Sends even the smallest spaces, which brute force can check, to the branch and bound."""
    monkeypatch.setattr(engine, "FEW_PLACES", -1)
    monkeypatch.setattr(engine, "FEW_MODELS", 0)
    monkeypatch.setattr(search, "WALKED_MODELS", 2)


@pytest.fixture
def thin_slices(monkeypatch):
    """Makes every search a long one, which is cut up and resumed many times."""
    monkeypatch.setattr(search, "FIRST_WORK", 1)
    monkeypatch.setattr(search, "LEAST_SLICE_WORK", 3000)
    monkeypatch.setattr(search, "MOST_SLICE_WORK", 3000)
    monkeypatch.setattr(enumeration, "SLICE_WORK", 10_000)
    monkeypatch.setattr(enumeration, "CUBES_PER_SLICE", 3)


@pytest.fixture
def small_cubes(monkeypatch):
    monkeypatch.setattr(cubes, "LEAST_MODELS", 0)
    monkeypatch.setattr(cubes, "LEAST_SHARE", 0)
    monkeypatch.setattr(cubes, "TERMS", 4)
