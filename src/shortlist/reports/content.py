"""What a report holds, apart from the format that it is saved in. All text is plain."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import count

from shortlist.core.description import Picture as Picture
from shortlist.errors import ShortlistError
from shortlist.plots.canvas import exported
from shortlist.tables.document import Table


@dataclass(frozen=True)
class Items:
    lines: Sequence[str]


@dataclass(frozen=True)
class Code:
    text: str


@dataclass(frozen=True)
class Gap:
    """In place of something that could not be computed."""

    what: str
    error: Exception

    @property
    def text(self) -> str:
        known = isinstance(self.error, ShortlistError)
        why = str(self.error) if known else f"{type(self.error).__name__}: {self.error}"
        return f"{self.what} could not be computed. {why}"


@dataclass(frozen=True)
class Image:
    title: str
    caption: str
    content: bytes
    inches: tuple[float, float]


Block = str | Items | Code | Gap | Table | Picture | Image


@dataclass(frozen=True)
class Section:
    title: str
    blocks: Sequence[Block]

    @classmethod
    def of(cls, title: str, blocks: Iterator[Block]) -> "Section":
        return cls(title, list(or_gap("This section", blocks)))

    def with_tables(self, changed: Callable[[Table], Table]) -> "Section":
        blocks = [changed(block) if isinstance(block, Table) else block for block in self.blocks]
        return replace(self, blocks=blocks)


@dataclass(frozen=True)
class Content:
    title: str
    formula: str
    byline: str
    sections: Sequence[Section]

    def laid_out(self, image_format: str) -> "Content":
        """With its pictures drawn, and its sections, tables and figures numbered."""
        tables, figures = count(1), count(1)

        def placed(block: Block) -> Block:
            if isinstance(block, Table):
                return replace(block, title=f"Table {next(tables)}. {block.title}")
            if not isinstance(block, Picture):
                return block
            try:
                figure = block.draw()
                content, size = exported(figure, image_format), figure.get_size_inches()
            except Exception as error:
                return Gap(f'The figure "{block.title}"', error)
            title = f"Figure {next(figures)}. {block.title}."
            return Image(title, block.caption, content, (float(size[0]), float(size[1])))

        sections = [
            Section(f"{number}. {section.title}", [placed(block) for block in section.blocks])
            for number, section in enumerate(self.sections, 1)
        ]
        return replace(self, sections=sections)


def or_gap(what: str, blocks: Iterator[Block]) -> Iterator[Block]:
    """The blocks up to any failure, and then its reason. No fault in one part costs the rest."""
    try:
        for block in blocks:
            yield block
            what = "The rest of this section" if what == "This section" else what
    except Exception as error:
        yield Gap(what, error)
