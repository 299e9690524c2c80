"""Options that mean the same on every command, declared once."""

import inspect
from collections.abc import Callable
from dataclasses import asdict, dataclass, is_dataclass
from functools import wraps
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

from fsbench.cli import completion
from fsbench.core.errors import InputError

if TYPE_CHECKING:
    from fsbench.study.session import Resources
    from fsbench.study.spec import Study


def option(metavar: str, help: str, *flags: str, **settings: Any) -> Any:
    return typer.Option(*flags, metavar=metavar, help=help, **settings)


def flag(name: str, help: str) -> Any:
    return typer.Option(name, help=help)


METHOD_HELP = "A built-in method (see `fsbench methods`) or package.module:Class."
DATA_HELP = "A catalogue name, openml:ID, uci:ID, skfeature:NAME or a file."
CLASSIFIER_HELP = "Any of ann (the default), rf, xgb and svc."

_METHOD = option("M", METHOD_HELP, "--method", autocompletion=completion.methods)
Method = Annotated[str, _METHOD]
OptionalMethod = Annotated[str | None, _METHOD]
Methods = Annotated[
    list[str] | None, option("M,M…", METHOD_HELP, "--method", autocompletion=completion.methods)
]
Data = Annotated[str, option("D", DATA_HELP, "--data")]
DataSets = Annotated[list[str] | None, option("D,D…", DATA_HELP, "--data")]
Top = Annotated[list[str] | None, option("K,K…", "Panel sizes; 10,50 by default.", "--top")]
Classifiers = Annotated[
    list[str] | None,
    option("C,C…", CLASSIFIER_HELP, "--classifier", autocompletion=completion.classifiers),
]
Sweep = Annotated[
    list[str] | None, option("KEY=V1,V2…", "Run once for each value of a parameter.", "--sweep")
]
Out = Annotated[Path, option("FOLDER", "Where to write.", "--out")]
Format = Annotated[Literal["table", "csv", "json"], typer.Option("--format", help="Output format.")]
Debug = Annotated[bool, flag("--debug", "Show the traceback of an error.")]


def listed(values: list[str] | None) -> list[str]:
    """The items of a repeatable option with commas. A file's name may hold a comma."""
    items = [i for v in values or () for i in ([v] if Path(v).is_file() else v.split(","))]
    return list(dict.fromkeys(item.strip() for item in items if item.strip()))


@dataclass(frozen=True)
class FileOptions:
    target: Annotated[str | None, option("COL", "The column of class labels.", "--target")] = None
    labels: Annotated[
        str | None, option("FILE", "A file of labels, joined by sample id.", "--labels")
    ] = None
    transpose: Annotated[bool, flag("--transpose", "The file has features in rows.")] = False
    id: Annotated[str | None, option("COL", "The column of sample ids.", "--id")] = None
    groups: Annotated[
        str | None, option("COL", "Rows of one group stay on one side of a split.", "--groups")
    ] = None
    drop: Annotated[list[str] | None, option("COL,…", "Columns to leave out.", "--drop")] = None
    keep: Annotated[
        list[str] | None, option("COL,…", "Covariates that every classifier gets.", "--keep")
    ] = None
    sheet: Annotated[str | None, option("NAME", "The sheet of a workbook.", "--sheet")] = None

    def keywords(self) -> dict[str, Any]:
        """As `fsbench.load` takes them."""
        return asdict(self) | {"drop": tuple(listed(self.drop)), "keep": tuple(listed(self.keep))}

    def sources(self, names: list[str]) -> list[dict[str, Any]]:
        """Where files and named sets are mixed, the options are for the files."""
        files = [name for name in names if Path(name).is_file()] or names
        return [{"path": name} | (self.keywords() if name in files else {}) for name in names]


@dataclass(frozen=True)
class ProtocolOptions:
    repeats: Annotated[int | None, option("N", "Splits; 20 by default.", "--repeats")] = None
    seed: Annotated[int | None, option("N", "Seeds every draw; 0 by default.", "--seed")] = None
    set: Annotated[
        list[str] | None,
        option("KEY=VALUE", "A parameter; METHOD.KEY or ann.KEY scopes it. Repeatable.", "--set"),
    ] = None
    preset: Annotated[str | None, option("NAME", "A named setting, such as quick.", "--preset")] = (
        None
    )
    tune: Annotated[bool, flag("--tune", "Choose parameters on held-out training rows.")] = False
    budget: Annotated[
        int | None, option("N", "Settings that --tune tries; 12 by default.", "--budget")
    ] = None
    train_share: Annotated[
        float | None, option("SHARE", "The share of rows to train on, as 0.7.", "--train-share")
    ] = None

    def study(self, base: dict[str, Any] | None = None, **fields: Any) -> "Study":
        """The study with these fields, where the options that were given replace `base`'s."""
        from fsbench.study.parameter_text import parse_settings
        from fsbench.study.parameters import flattened
        from fsbench.study.spec import make_study

        base = base or {}
        given = {key: v for key, v in asdict(self).items() if v is not None and v is not False}
        given["set"] = flattened(base.get("set", {})) | parse_settings("--set", self.set or ())
        if sweep := fields.pop("sweep", None):
            given["sweep"] = parse_settings("--sweep", sweep)
        study = make_study(base | given | {key: v for key, v in fields.items() if v != []})
        if self.budget is not None and not study.tune:
            raise InputError("--budget limits tuning; add --tune, or leave it out.")
        return study

    def study_of_one(self, method: str, data: str, files: FileOptions, **fields: Any) -> "Study":
        return self.study(methods=[method], data=files.sources([data]), baselines=False, **fields)


@dataclass(frozen=True)
class ResourceOptions:
    device: Annotated[str, option("auto|cpu|cuda[:N]", "Where networks train.", "--device")] = (
        "auto"
    )
    jobs: Annotated[
        int | None, option("N", "CPU workers; one for each core by default.", "--jobs", min=1)
    ] = None
    cluster: Annotated[
        str | None, option("ADDRESS", "A Dask scheduler, or local to start one.", "--cluster")
    ] = None

    def resources(self) -> "Resources":
        from fsbench.study.session import Resources

        return Resources(**asdict(self))


def with_shared_options(command: Callable[..., None]) -> Callable[..., None]:
    """Show Typer the fields of each dataclass parameter as options of their own, and --debug."""
    own = inspect.signature(command).parameters
    groups: dict[str, Any] = {n: p.annotation for n, p in own.items() if is_dataclass(p.annotation)}
    members = {name: inspect.signature(group).parameters for name, group in groups.items()}
    parameters = [p for name, p in own.items() if name not in groups]
    parameters += [p for group in members.values() for p in group.values()]
    keyword = inspect.Parameter.KEYWORD_ONLY
    parameters.append(inspect.Parameter("debug", keyword, default=False, annotation=Debug))

    @wraps(command)
    def wrapper(debug: bool, **values: Any) -> None:
        for name, group in groups.items():
            values[name] = group(**{field: values.pop(field) for field in members[name]})
        command(**values)

    signature = inspect.Signature([p.replace(kind=keyword) for p in parameters])
    wrapper.__signature__ = signature  # type: ignore[attr-defined]
    wrapper.__annotations__ = {p.name: p.annotation for p in parameters}
    return wrapper
