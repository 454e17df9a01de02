"""The flags that add means, contrasts, slopes and the ANOVA table to a summary."""

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, Literal

from cyclopts import Parameter

from shortlist.cli.using import Scoring
from shortlist.errors import ShortlistError

if TYPE_CHECKING:
    from shortlist.results.marginal import Explains
    from shortlist.tables.document import Document


@Parameter(name="*", group="Means and contrasts")
@dataclass(frozen=True)
class Effects:
    means: str | None = None
    """Add the mean prediction at each level of this variable."""
    contrasts: str | None = None
    """Add the differences between the levels of this variable."""
    slopes: str | None = None
    """Add the average slope of this number."""
    by: list[str] | None = None
    """Give them at each level of another variable. Repeat it for several."""
    at: list[str] | None = None
    """A value to set the variable to, or NAME=VALUE for another. Repeat it for several."""
    over: Literal["rows", "grid"] = "rows"
    """Average over the rows, or equally over the other factors' levels."""
    ratio: bool = False
    """Give the contrasts as ratios."""
    adjust: Literal["tukey", "bonferroni", "none"] = "tukey"
    """How the contrasts allow for their number."""
    anova: bool = False
    """Add a test of every term."""
    anova_type: Literal[2, 3] = 2
    """The type of those tests."""

    @property
    def of_predictions(self) -> bool:
        return bool(self.means or self.contrasts or self.slopes)

    def added_to(self, document: "Document", result: "Explains", scoring: Scoring) -> "Document":
        """In CSV the first of them is the table that is shown, so they come first."""
        from shortlist.tables.document import Table

        asked = {name: getattr(self, name) for name in ("means", "contrasts", "slopes")}
        if not self.of_predictions and (self.by or self.at or self.ratio or self.over != "rows"):
            raise ShortlistError("Name a variable too, with --means, --contrasts or --slopes.")
        frames = {"anova": ("ANOVA", result.anova(self.anova_type))} if self.anova else {}
        for name, variable in ((name, given) for name, given in asked.items() if given):
            own: dict[str, Any] = {"scale": scoring.scale}
            if name == "contrasts":
                own = {"scale": "ratio" if self.ratio else "difference", "adjust": self.adjust}
            arguments = variable, self.by, self._values(variable), self.over
            frame = getattr(result, name)(*arguments, **own, **scoring.options.given())
            frames[name] = f"{name.capitalize()} of {variable}", frame
        tables = [
            Table(name, title, frame, " ".join(frame.attrs["notes"]))
            for name, (title, frame) in frames.items()
        ]
        opening, *rest = document.blocks
        return replace(document, blocks=[opening, *tables, *rest])

    def _values(self, variable: str) -> dict[str, list[str]]:
        values: dict[str, list[str]] = {}
        for text in self.at or ():
            name, named, value = text.partition("=")
            named = named * (name.strip() not in ("", "<", ">"))  # a level such as <=20
            values.setdefault(name if named else variable, []).append(value if named else text)
        return values
