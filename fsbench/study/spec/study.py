"""A study as the user states it, on the command line or in a study file."""

from collections.abc import Callable, Mapping
from inspect import signature
from typing import Annotated, Any, Literal, Self

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    PrivateAttr,
    ValidationError,
    model_validator,
)

from fsbench.core.errors import InputError, unknown
from fsbench.core.parameters import Count, CountOrZero, Positive, as_tuple
from fsbench.core.plugins import Plugin
from fsbench.core.text import folded
from fsbench.data.options import DataSpec, typed_options
from fsbench.outcomes.registry import METRIC_NAMED
from fsbench.pipeline.steps.registry import parse_steps
from fsbench.protocols.base import DEFAULT_REPEATS
from fsbench.protocols.holdout import Holdout
from fsbench.protocols.registry import PROTOCOLS

DEFAULT_BUDGET = 12
DEFAULT_TOP = (10, 50)

Names = Annotated[tuple[str, ...], BeforeValidator(as_tuple)]
Grid = dict[str, Annotated[list[Any], Field(min_length=1), BeforeValidator(as_tuple)]]


class Spec(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)


class MethodSpec(Spec):
    """Any further key is a parameter of the method."""

    model_config = ConfigDict(extra="allow")

    name: str
    variant: str | None = None
    preset: str | None = None
    grid: Grid = {}  # values to tune it over, in place of its own


class Adjustment(Spec):
    """A change of size for some cells on some device, which the tables state beside each cell."""

    device: Literal["cpu", "cuda"] | None = None
    data: Names = ()
    methods: Names = ()
    repeats: Count | None = None
    set: dict[str, Any] = {}
    train_share: Annotated[float, Field(gt=0, lt=1)] | None = None

    @model_validator(mode="after")
    def _splits_are_shared(self) -> Self:
        if self.train_share and (self.methods or self.device):
            raise ValueError(
                "All methods share their splits, so an adjustment with train_share names only data."
            )
        return self


class ArenaRules(Spec):
    """What holds for every selector of an arena."""

    version: Count | None = None
    most_training_rows: Count | None = None


def _entries(key: str, typed: Callable[[Any], Any] = dict) -> BeforeValidator:
    """Let a bare name stand for a table that holds only that name."""

    def table(entry: Any) -> Any:
        entry = {key: entry} if isinstance(entry, str) else entry
        return typed(entry) if isinstance(entry, dict) else entry

    return BeforeValidator(lambda entries: list(map(table, as_tuple(entries))))


def _metric_name(typed: str) -> str:
    if (name := folded(typed).replace("-", "_")) not in METRIC_NAMED:
        raise unknown("metric", typed, METRIC_NAMED)
    return name


def _protocol_name(typed: str) -> str:
    if folded(typed) not in PROTOCOLS:
        raise unknown("protocol", typed, PROTOCOLS)
    return folded(typed)


class Study(Spec):
    name: Annotated[str, Field(pattern=r"^\w[\w .+-]*$")] = "comparison"
    data: Annotated[tuple[DataSpec, ...], _entries("path", typed_options)] = ()
    methods: Annotated[tuple[MethodSpec, ...], _entries("name")] = ()
    top: Annotated[tuple[Count, ...], BeforeValidator(as_tuple)] = ()  # empty: 10 and 50
    classifiers: Annotated[Names, Field(min_length=1)] = ("ann",)
    repeats: Count = DEFAULT_REPEATS
    seed: CountOrZero = 0
    baselines: bool = True
    set: dict[str, Any] = {}
    sweep: Grid = {}
    preset: str | None = None
    tune: bool = False
    budget: Count = DEFAULT_BUDGET
    train_share: Annotated[float, Field(gt=0, lt=1)] | None = None
    layout: Literal["comparison", "table1", "table4", "table5", "bfs", "arena"] = "comparison"
    adjust: tuple[Adjustment, ...] = ()
    protocol: Annotated[str, AfterValidator(_protocol_name)] = Holdout.name
    prepare: Annotated[Names, AfterValidator(parse_steps)] = ()
    metric: Annotated[str, AfterValidator(_metric_name)] | None = None
    reference: str | None = None  # anova by default
    margin: Positive = 0.03
    fdr: Annotated[float, Field(gt=0, lt=1)] | None = None
    plant: Count | None = None
    signal: Literal["linear", "nonlinear"] = "linear"
    strength: Annotated[float, Field(gt=0, le=1)] = 0.75
    kinds: dict[str, Names] = {}  # of data; they are the tracks of the arena layout
    arena: ArenaRules = ArenaRules()
    latex: dict[str, str] = {}  # for the label of a method or a data set, its LaTeX in tables
    truth: Names = ()  # the true features, or a file of them

    # Data sets, methods and predictors that a Python caller gave as objects, by their names here.
    _objects: dict[str, Any] = PrivateAttr(default_factory=dict)

    @property
    def objects(self) -> Mapping[str, Any]:
        return self._objects

    def given(self, name: str) -> Any:
        """Return the object that this name stands for, or None if it is only a name."""
        return self._objects.get(name)

    def plugin(self, name: str) -> Plugin:
        return Plugin(name, self.given(name))


def make_study(
    fields: dict[str, Any], origin: str = "", objects: Mapping[str, Any] | None = None
) -> Study:
    """Check the fields of a study; `origin` opens any message."""
    try:
        study = Study.model_validate(fields)
    except ValidationError as failure:
        error = failure.errors()[0]
        *owners, key = (part for part in error["loc"] if isinstance(part, str))
        if error["type"] in ("extra_forbidden", "unexpected_keyword_argument"):
            parts = {"data": DataSpec, "arena": ArenaRules, "adjust": Adjustment}
            owner = parts.get(owners[0], Adjustment) if owners else Study
            message = str(unknown("key", key, signature(owner).parameters))
        elif error["type"] == "value_error":
            message = str(error["ctx"]["error"])
        elif error["type"] == "missing":
            message = f"An entry of {owners[0]} has no {key}; add one."
        elif error["type"] == "string_pattern_mismatch":
            message = f"The name {error['input']!r} must suit a file; use letters, digits and _."
        else:
            rule = error["msg"].replace("Input should", "it should")
            message = f"{key} is {error['input']!r}, but {rule}."
        raise InputError(origin + message) from None
    study._objects = dict(objects or {})
    return study
