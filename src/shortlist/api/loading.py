"""Saved models."""

from shortlist.results.saved import Saved
from shortlist.runtime.destination import PathLike
from shortlist.signatures import public
from shortlist.storage.files import read_record
from shortlist.storage.portable import Portable


@public()
def load(path: PathLike) -> Saved:
    """A model that `save` wrote. It predicts, prints its equation, and can be validated."""
    return Saved(read_record(path, Portable))
