"""A study as the user states it, on the command line or in a study file."""

import tomllib
from collections.abc import Iterable
from contextlib import suppress
from importlib.resources import files
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, ValidationError

from fsbench.core.errors import InputError, unknown
from fsbench.core.parameters import Count, CountOrZero, as_tuple

DEFAULT_REPEATS = 20
DEFAULT_BUDGET = 12
DEFAULT_TOP = (10, 50)

Names = Annotated[tuple[str, ...], BeforeValidator(as_tuple)]


class Spec(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)


class DataSpec(Spec):
    """`path` is anything that --data takes; the rest are the data options."""

    path: str
    target: str | None = None
    labels: str | None = None
    transpose: bool = False
    id: str | None = None
    groups: str | None = None
    drop: Names = ()
    keep: Names = ()
    sheet: str | None = None

    def anchored(self, folder: Path) -> "DataSpec":
        """With its files, if they are in `folder`, named by absolute paths."""
        named = {"path": self.path, "labels": self.labels}
        found = {key: folder / name for key, name in named.items() if name}
        update = {key: str(path.absolute()) for key, path in found.items() if path.is_file()}
        return self.model_copy(update=update)

    @property
    def files(self) -> list[Path]:
        return [Path(name) for name in (self.path, self.labels) if name and Path(name).is_file()]


class MethodSpec(Spec):
    """Any further key is a parameter of the method."""

    model_config = ConfigDict(extra="allow")

    name: str
    variant: str | None = None
    preset: str | None = None


class Adjustment(Spec):
    """A change of size for some cells on some device, which the tables state beside each cell."""

    device: Literal["cpu", "cuda"] | None = None
    data: Names = ()
    methods: Names = ()
    repeats: Count | None = None
    set: dict[str, Any] = {}


def _entries(key: str) -> BeforeValidator:
    """Lets a bare name stand for a table that holds only that name."""
    return BeforeValidator(lambda v: [{key: e} if isinstance(e, str) else e for e in as_tuple(v)])


class Study(Spec):
    name: Annotated[str, Field(pattern=r"^\w[\w .+-]*$")] = "comparison"
    data: Annotated[tuple[DataSpec, ...], _entries("path")] = ()
    methods: Annotated[tuple[MethodSpec, ...], _entries("name")] = ()
    top: Annotated[tuple[Count, ...], BeforeValidator(as_tuple)] = ()  # empty: 10 and 50
    classifiers: Names = ("ann",)
    repeats: Count = DEFAULT_REPEATS
    seed: CountOrZero = 0
    baselines: bool = True
    set: dict[str, Any] = {}
    sweep: dict[str, Annotated[list[Any], Field(min_length=1), BeforeValidator(as_tuple)]] = {}
    preset: str | None = None
    tune: bool = False
    budget: Count = DEFAULT_BUDGET
    train_share: Annotated[float, Field(gt=0, lt=1)] | None = None
    layout: Literal["comparison", "table1", "table4", "table5", "bfs"] = "comparison"
    adjust: tuple[Adjustment, ...] = ()


def make_study(fields: dict[str, Any], origin: str = "") -> Study:
    """Check the fields of a study; `origin` opens any message."""
    try:
        return Study.model_validate(fields)
    except ValidationError as failure:
        error = failure.errors()[0]
        *owners, key = (part for part in error["loc"] if isinstance(part, str))
        if error["type"] == "extra_forbidden":
            owner = DataSpec if owners == ["data"] else Adjustment if owners else Study
            message = str(unknown("key", key, owner.model_fields))
        elif error["type"] == "missing":
            message = f"An entry of {owners[0]} has no {key}; add one."
        elif error["type"] == "string_pattern_mismatch":
            message = f"The name {error['input']!r} must suit a file; use letters, digits and _."
        else:
            rule = error["msg"].replace("Input should", "it should")
            message = f"{key} is {error['input']!r}, but {rule}."
        raise InputError(origin + message) from None


def read_study(name: str) -> Study:
    """A study file, whose relative paths start at its own folder, or a built-in study."""
    built_in = {
        entry.name.removesuffix(".toml"): entry
        for entry in files("fsbench.study").joinpath("studies").iterdir()
    }
    path = Path(name)
    source = path if path.is_file() else built_in.get(name.casefold())
    if source is None:
        raise unknown("study", name, sorted(built_in), "There is no such file either.")
    try:
        fields = tomllib.loads(source.read_text(encoding="utf-8-sig"))
    except (tomllib.TOMLDecodeError, UnicodeDecodeError) as error:
        raise InputError(f"{name} is not valid TOML in UTF-8: {error}.") from error
    study = make_study({"name": Path(source.name).stem} | fields, f"{name}: ")
    if not study.data or not study.methods:
        raise InputError(f'{name} must list data and methods, as in methods = ["sabce"].')
    if source is not path:
        return study
    return study.model_copy(update={"data": tuple(d.anchored(path.parent) for d in study.data)})


def narrowed(
    study: Study, data: list[str], methods: list[str], repeats: int | None
) -> dict[str, Any]:
    """Its fields with other data sets or methods; those that it names keep their options."""
    fields = study.model_dump()
    for key, by, wanted in (("data", "path", data), ("methods", "name", methods)):
        entries = []
        for name in wanted:
            own = [e for e in fields[key] if folded(Path(e[by]).stem) == folded(Path(name).stem)]
            entries += own or [name]
        fields[key] = entries or fields[key]
    if repeats is not None:
        fields["adjust"] = [each | {"repeats": None} for each in fields["adjust"]]
    return fields


def folded(name: str) -> str:
    """Names are alike in any letter case, and with - or _."""
    return name.strip().casefold().replace("_", "-")


def parse_settings(flag: str, settings: Iterable[str]) -> dict[str, Any]:
    """KEY=VALUE pairs. A value is a number, true, false, none, text, or a list with commas."""
    parsed = {}
    for setting in settings:
        key, _, text = (part.strip() for part in setting.partition("="))
        if not key or not text:
            raise InputError(f"{flag} takes KEY=VALUE, such as epochs=500, but got {setting!r}.")
        parsed[key] = _parse_value(text)
    return parsed


def _parse_value(text: str) -> Any:
    text = text.strip().replace("(", "[").replace(")", "]")
    for number in (int, float):
        with suppress(ValueError):
            return number(text)
    for toml in (text, f"[{text}]"):
        with suppress(tomllib.TOMLDecodeError):
            return tomllib.loads(f"value = {toml}")["value"]
    if "," in text:
        return [_parse_value(part) for part in text.split(",")]
    # "none" stays text, as in scale=none; see settings.py for where it means None.
    return {"true": True, "false": False}.get(text.casefold(), text)
