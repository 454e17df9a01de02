"""Linear and generalised linear models."""

from shortlist.families import registry
from shortlist.kinds.glm.kind import Glm

FAMILIES = tuple(registry.FAMILIES)
claim = Glm.of
