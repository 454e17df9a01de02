"""What a shrinkage fit is asked for."""

from dataclasses import dataclass, field

from shortlist.shrinkage.relaxing import GAMMAS
from shortlist.splits.kfold import KFold
from shortlist.splits.scheme import Scheme


@dataclass(frozen=True)
class Penalising:
    alpha: float = 1.0
    keep: tuple[int, ...] = ()  # the places of terms that are not penalised
    penalty: float | None = None  # else the criterion chooses it
    criterion: str = "cv"
    rule: str = "min"
    folds: Scheme = field(default_factory=KFold)
    relax: bool = False
    gamma: float | None = None
    n_penalties: int = 100

    @property
    def gammas(self) -> tuple[float, ...]:
        """The blends to choose from. Only cross-validation can judge between them."""
        if not self.relax:
            return (1.0,)
        if self.gamma is None and self.penalty is None and self.criterion == "cv":
            return GAMMAS
        return (self.gamma or 0.0,)
