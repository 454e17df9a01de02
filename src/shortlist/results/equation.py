"""A fit as an equation, with enough digits to give its predictions."""

from collections.abc import Callable, Iterator, Sequence
from itertools import product

import numpy as np
from numpy.polynomial import Polynomial

from shortlist.arrays import Flags, Floats, Ints
from shortlist.core.fit import Fit
from shortlist.core.kind import described, kind_of, parameters_of
from shortlist.core.parameters import NO_COLUMN
from shortlist.core.predictor import LinearPredictor, Predictor
from shortlist.design.bases import NaturalSpline, Polynomials, Scaling
from shortlist.design.design import Design
from shortlist.design.functions import arguments
from shortlist.design.nodes import Node
from shortlist.inference.translation import parameter_mapping
from shortlist.options import PredictOptions

TOLERANCE = 1e-4  # of the linear predictor's spread, in any row
DIGITS = range(4, 18)
DEFINING_DIGITS = 12


def equation(fit: Fit, options: PredictOptions | None = None) -> str:
    """A term to a line; then the mean, and the columns of any spline, polynomial or scaling."""
    lines = kind_of(fit.design).equation(fit, _speller(fit.design, fit.solution))
    predictor = fit.predictor.with_options(options) if options else fit.predictor
    lines += _from_average(fit.design, fit.solution, predictor)
    return "\n\n".join([*lines, *_definitions(fit.design)])


def equation_of(design: Design, predictor: Predictor) -> str:
    """For coefficients of the design that no fit gave: averaged or shrunken ones."""
    if not isinstance(predictor, LinearPredictor):
        return "No one equation gives this prediction: it is the mean of several models' own."
    if not (used := np.isin(design.terms, predictor.encoding.layout.formula.labels)).all():
        design = design.select(used)
    parameters, description, solution = parameters_of(design), described(design), predictor.solution
    if predictor.encoding.centred:
        solution = parameter_mapping(design.centred(), design) @ solution
    linear, parts = _speller(design, solution), np.array(parameters.parts or [""] * len(solution))
    name = f"η, on the {description.scale} scale," if description.scale else "prediction"
    lines: list[str] = []
    for part in dict.fromkeys(parts.tolist()):
        terms = linear((parts == part) & (parameters.column != NO_COLUMN), offset=not lines)
        lines.append(f"{name}{part and f' of {part},'} = {terms}")
    lines += _from_average(design, solution, predictor)
    return "\n\n".join([*lines, *_definitions(design)])


def _from_average(design: Design, solution: Floats, predictor: Predictor) -> list[str]:
    if not described(design).relative:
        return []
    eta = design.x[:, parameters_of(design).column] @ solution + design.offset
    average = np.average(eta, weights=design.weights)
    less = f"{'+' if average < 0 else '−'} {abs(average):.{DEFINING_DIGITS}g}"
    return [f"ratio to the average row = exp(η {less})", *predictor.from_ratio()]


def _speller(design: Design, solution: Floats) -> Callable[..., str]:
    columns = parameters_of(design).column
    digits = _digits(design, columns[columns != NO_COLUMN], solution[columns != NO_COLUMN])
    products = [*_products(design), ""]  # the last serves a parameter of no column
    offsets = [_as_factor(node.parts[0]) for node in design.formula.offsets]

    def linear(chosen: Flags, offset: bool = True) -> str:
        parts = [(solution[k], products[columns[k]]) for k in np.flatnonzero(chosen)]
        return "\n    + ".join(filter(None, [_sum(parts, digits), *offsets * offset])) or "0"

    return linear


def _as_factor(node: Node) -> str:
    return node.label if node.kind in ("name", "call") else f"({node.label})"


def _digits(design: Design, columns: Ints, solution: Floats) -> int:
    x = design.x[:, columns]
    eta = x @ solution + design.offset
    allowed = TOLERANCE * (eta.std() if np.ptp(eta) > 1e-9 * np.abs(eta).max() else abs(eta[0]))
    for digits in DIGITS:
        rounded = np.array([float(f"{value:.{digits}g}") for value in solution])
        if np.abs(x @ (rounded - solution)).max() <= allowed:
            break
    return digits


def _products(design: Design) -> list[str]:
    """The columns' names, with × in an interaction, and none for the intercept."""
    layout, names = design.encoding.layout, [""] * design.formula.intercept
    for place, term in enumerate(design.formula.terms):
        labels = [node.label for node in reversed(term.variables)]
        parts = ([label + end for end in layout.suffixes(place, label)] for label in labels)
        names += (" × ".join(reversed(chosen)) for chosen in product(*parts))
    return names


def _sum(parts: Sequence[tuple[float, str]], digits: int, gap: str = "\n    ") -> str:
    text = ""
    for value, name in parts:
        if value:
            sign = f"{gap}{'−' if value < 0 else '+'} " if text else "−" * bool(value < 0)
            text += f"{sign}{abs(value):.{digits}g}{name and ' × '}{name}"
    return text


def _definitions(design: Design) -> Iterator[str]:
    nodes = (*design.formula.variables.values(), *design.formula.offsets)
    for label, node in {n.label: n for whole in nodes for n in whole.walk()}.items():
        if node.calls("scale", "poly", "ns"):
            columns = _columns(node, design)
            for k, parts in enumerate(columns, 1):
                name = label + str(k) * (len(columns) > 1)
                yield f"{name} = {_sum(parts, DEFINING_DIGITS)}"


def _columns(node: Node, design: Design) -> list[list[tuple[float, str]]]:
    """Each column of a basis, as a sum of powers of its variable."""
    operand, transform = arguments(node)["x"], design.encoding.transforms.get(node.label)
    x = _as_factor(operand)

    def less(centre: float) -> str:
        return f"{x} {'+' if centre < 0 else '−'} {abs(centre):.15g}"

    if isinstance(transform, Scaling):
        return [[(1 / transform.spread, f"({less(transform.centre)})")]]
    if isinstance(transform, Polynomials):
        base = f"({less(transform.shifts[0])})"
        powers = ["", base, *(f"{base}^{k}" for k in range(2, len(transform.norms)))]
        return [list(zip(each.coef, powers, strict=False)) for each in _expanded(transform)]
    if isinstance(transform, NaturalSpline):
        names, weights = _truncated_powers(transform)
        bases = ["", f"({less(transform.knots[0])})"]
        bases += [f"max({less(knot)}, 0)^{power}" for knot, power in names]
        return [list(zip(column, bases, strict=True)) for column in weights.T]
    width = design.encoding.layout.widths.get(node.label, 1)  # raw powers learn nothing
    return [[(1.0, f"{x}^{k}")] for k in range(1, width + 1)]


def _expanded(basis: Polynomials) -> Iterator[Polynomial]:
    """In powers of x less its mean, which keeps the digits that raw powers would cancel."""
    before, current = Polynomial([0.0]), Polynomial([1 / basis.norms[0]])
    for k, shift in enumerate(basis.shifts):
        raised = Polynomial([basis.shifts[0] - shift, 1]) * current - basis.norms[k] * before
        before, current = current, raised / basis.norms[k + 1]
        yield current


def _truncated_powers(spline: NaturalSpline) -> tuple[list[tuple[float, int]], Floats]:
    """A line, and a cube from each knot on. A repeated knot adds a lower power."""
    knots, repeats = np.unique(spline.knots, return_counts=True)
    powers = [
        (k, 3 - r) for k, count in zip(knots, repeats, strict=True) for r in range(min(count, 4))
    ]
    low, span = knots[0], np.ptp(knots)
    edges = np.r_[low - span, knots, knots[-1] + span]
    x = np.linspace(edges[:-1], edges[1:], 6, endpoint=False).ravel()
    u = (x - low) / span
    cubes = [np.where(x >= knot, ((x - knot) / span) ** power, 0) for knot, power in powers]
    weights = np.linalg.lstsq(np.column_stack([u**0, u, *cubes]), spline(x), rcond=None)[0]
    weights[np.abs(weights) < 1e-11] = 0
    return powers, weights / span ** np.array([0, 1, *(power for _, power in powers)])[:, None]
