"""Reads a claim's tests into parts. A part is a formula over measured cells, and its bounds:

throughput[policy=stock, tenant=A] / throughput[policy=stock, tenant=B] > 1.1
"""

import ast
import math
import operator
import re
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, replace
from itertools import product

from memshift.analysis import measures
from memshift.papers.definition import Paper, Precondition, Tests
from memshift.spec import arithmetic
from memshift.spec.document import unknown
from memshift.spec.units import quote

_CELL = re.compile(r"\b([a-z_]\w*)\b(?!\()(?:\[([^\]]*)\])?")
_SIGNS: dict[type, str] = {ast.Lt: "<", ast.LtE: "<=", ast.Gt: ">", ast.GtE: ">="}
_HOLDS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}


@dataclass(frozen=True)
class Cell:
    """One measure in one arm, averaged over its trials."""

    experiment: str
    measure: str
    arm: tuple[tuple[str, str], ...]
    within: tuple[tuple[str, str], ...]

    @property
    def where(self) -> dict[str, list[str]]:
        return {name: wanted.split("|") for name, wanted in (*self.arm, *self.within)}

    def __str__(self) -> str:
        return f"{self.measure}[{', '.join(f'{name}={level}' for name, level in (*self.arm, *self.within))}]"


@dataclass(frozen=True)
class Bound:
    sign: str
    limit: float

    def holds(self, value: float) -> bool:
        return bool(_HOLDS[self.sign](value, self.limit))


@dataclass(frozen=True)
class Part:
    test: str
    case: str  # which of the claim's `each` it is
    cells: dict[str, Cell]
    formula: ast.expr
    bounds: list[Bound]

    @property
    def signed(self) -> bool:
        """Whether the formula can be negative. No measure can."""
        return _signed(self.formula)

    @property
    def null(self) -> float:
        """Its value where all cells are alike, if it asks for a difference between them. Otherwise NaN."""
        top, bottom = self.fraction(dict.fromkeys(self.cells, 1.0))
        # A share of two different measures, such as stall over time, has no value that means "no effect".
        compares = min(Counter(cell.measure for cell in self.cells.values()).values(), default=0) > 1
        asks = compares and len(self.bounds) == 1 and bottom
        return top / bottom if asks and not self.bounds[0].holds(top / bottom) else math.nan

    def fraction(self, values: Mapping[str, float]) -> tuple[float, float]:
        names = {**values, "abs": abs}
        try:
            match self.formula:
                case ast.BinOp(top, ast.Div(), bottom):
                    return arithmetic.evaluate(top, names), arithmetic.evaluate(bottom, names)
            return arithmetic.evaluate(self.formula, names), 1.0
        except ZeroDivisionError:
            return math.nan, 1.0

    def outcome(self, low: float, high: float) -> bool | None:
        """Return True if all of this interval keeps the bounds, False if none of it does, or else None."""
        if math.isnan(low) or math.isnan(high):
            return None
        if all(bound.holds(low) and bound.holds(high) for bound in self.bounds):
            return True
        return False if any(not (bound.holds(low) or bound.holds(high)) for bound in self.bounds) else None


def _signed(formula: ast.AST) -> bool:
    match formula:
        case ast.Call(ast.Name("abs")):
            return False
        case ast.Sub() | ast.USub():
            return True
    return any(map(_signed, ast.iter_child_nodes(formula)))


def parts(paper: Paper, name: str, precondition: Precondition | None = None) -> list[Part]:
    """Return the parts of a claim's tests, or of one of its preconditions."""
    claim = paper.statements[name]
    own: Tests = precondition or claim
    given = {"experiment": claim.experiment} | claim.given | own.given
    each = {key: levels for key, levels in claim.each.items() if key not in own.given} | own.each
    cases = [dict(zip(each, levels, strict=True)) for levels in product(*each.values())]
    try:
        found = [_part(paper, given, test, case) for test in own.tests for case in cases]
    except ValueError as error:
        key = "requires" if precondition else "tests"
        raise paper.claims_document.error(_place(paper, name, key), f"{name}: {error}") from None
    # `each` can repeat a part that names its own cells, or set a cell against itself.
    unique: dict[str, Part] = {}
    for part in found:
        if len(part.cells) == 1 or len(set(part.cells.values())) > 1:
            unique.setdefault(repr((part.test, part.cells)), part)
    return list(unique.values())


def swapped(paper: Paper, name: str) -> list[Part]:
    """Return the parts of a claim and its preconditions that `swap` changes, with the baseline put in."""
    swap = paper.statements[name].swap

    def baseline(cell: Cell) -> Cell:
        selectors = {"experiment": cell.experiment, **dict(cell.arm), **dict(cell.within)}
        changed = {key: swap.get(key, {}).get(level, level) for key, level in selectors.items()}
        return _cell(paper, cell.measure, changed)

    own = _all_parts(paper, name)
    try:
        others = [
            replace(part, cells={key: baseline(cell) for key, cell in part.cells.items()}) for part in own
        ]
        if not (found := [part for part in others if part not in own]) and swap:
            raise ValueError("its swap names nothing that its tests use")
    except ValueError as error:
        raise paper.claims_document.error(_place(paper, name, "swap"), f"{name}: {error}") from None
    return found


def experiments_of(paper: Paper, name: str) -> set[str]:
    """Return the experiments that a claim's verdict rests on. A mistake in the claim raises."""
    every = (*_all_parts(paper, name), *swapped(paper, name))
    return {cell.experiment for part in every for cell in part.cells.values()}


def _all_parts(paper: Paper, name: str) -> list[Part]:
    return [part for each in (None, *paper.statements[name].requires) for part in parts(paper, name, each)]


def _place(paper: Paper, name: str, key: str) -> tuple[str, ...]:
    return "claims" if name in paper.claims else "checks", name, key


def _part(paper: Paper, given: dict[str, str], test: str, case: dict[str, str]) -> Part:
    cells: dict[str, Cell] = {}
    used: set[str] = set()

    def placeholder(found: re.Match[str]) -> str:
        pairs = [each.split("=", 1) for each in (found[2] or "").split(",") if each.strip()]
        if any(len(pair) != 2 for pair in pairs):
            raise ValueError(f"{quote(found[0])} is not of the form MEASURE[NAME=VALUE, ...]")
        own = {key.strip(): level.strip() for key, level in pairs}
        used.update(case.keys() - own.keys())
        inherited = given | case
        if other := paper.full.experiments.get(own.get("experiment", "")):
            # The factors of the claim's experiment say nothing of another that lacks them.
            foreign = _factors(paper, inherited["experiment"]) - other.vary.keys()
            inherited = {key: level for key, level in inherited.items() if key not in foreign}
        cell = _cell(paper, found[1], inherited | own)
        cells[name := f"cell{len(cells)}"] = cell
        return name

    formula, bounds = _comparison(arithmetic.parse(_CELL.sub(placeholder, test)), test)
    part = Part(test, ", ".join(f"{key}={case[key]}" for key in case if key in used), cells, formula, bounds)
    part.fraction(dict.fromkeys(cells, 1.0))
    return part


def _factors(paper: Paper, experiment: str) -> set[str]:
    return set(paper.full.experiments[experiment].vary) if experiment in paper.full.experiments else set()


def _cell(paper: Paper, measure: str, selectors: dict[str, str]) -> Cell:
    measures.find(measure)
    experiments, name = paper.full.experiments, selectors.pop("experiment")
    if name not in experiments:
        raise ValueError(unknown("experiment", name, experiments))
    factors = experiments[name].vary
    for factor, levels in factors.items():
        if factor not in selectors:
            raise ValueError(f"{measure} must say which {factor} of {name} it means")
        if selectors[factor] not in levels:
            raise ValueError(unknown(factor, selectors[factor], levels))
    within = tuple((key, level) for key, level in selectors.items() if key not in factors)
    return Cell(name, measure, tuple((factor, selectors[factor]) for factor in factors), within)


def _comparison(tree: ast.expr, test: str) -> tuple[ast.expr, list[Bound]]:
    match tree:
        case ast.Compare(formula, [sign], [ast.Constant(int() | float() as limit)]) if type(sign) in _SIGNS:
            return formula, [Bound(_SIGNS[type(sign)], limit)]
        case ast.Compare(
            ast.Constant(int() | float() as low),
            [first, second],
            [formula, ast.Constant(int() | float() as high)],
        ) if {type(first), type(second)} <= {ast.Lt, ast.LtE}:
            above = Bound(">" if type(first) is ast.Lt else ">=", low)
            return formula, [above, Bound(_SIGNS[type(second)], high)]
    raise ValueError(f"{quote(test)} is not of the form FORMULA > NUMBER, or NUMBER < FORMULA < NUMBER")
