"""The data options, declared once for the command line, study files and `fsbench.load`."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, fields, replace
from pathlib import Path
from typing import Annotated, Any, ClassVar, Self

from fsbench.core.flags import Flag

Text = str | None
Names = Sequence[str]


@dataclass(frozen=True, kw_only=True)
class ReadOptions:
    target: Annotated[Text, Flag("COL", "The column of class labels.")] = None
    labels: Annotated[Text, Flag("FILE", "A file of labels, joined by sample id.")] = None
    transpose: Annotated[bool, Flag("", "The file has features in rows.")] = False
    id: Annotated[Text, Flag("COL", "The column of sample ids.")] = None
    groups: Annotated[Text, Flag("COL", "Rows of one group stay on one side of a split.")] = None
    drop: Annotated[Names, Flag("COL,…", "Columns to leave out.")] = ()
    keep: Annotated[Names, Flag("COL,…", "Covariates that every classifier gets.")] = ()
    sheet: Annotated[Text, Flag("NAME", "The sheet of a workbook.")] = None

    def __post_init__(self) -> None:
        for name, value in typed_options(vars(self)).items():
            object.__setattr__(self, name, value)

    def stated(self) -> dict[str, Any]:
        """The options that differ from their defaults."""
        return {f.name: v for f in fields(self) if (v := getattr(self, f.name)) != f.default}


def typed_options(values: dict[str, Any]) -> dict[str, Any]:
    """With paths as text, and a tuple wherever several names may stand."""
    lists = {field.name for field in fields(ReadOptions) if field.default == ()}
    typed = {name: str(v) if isinstance(v, Path) else v for name, v in values.items()}
    for name in lists & typed.keys():
        value = typed[name] or ()
        is_several = isinstance(value, Iterable) and not isinstance(value, str)
        typed[name] = tuple(value) if is_several else (value,)
    return typed


@dataclass(frozen=True, kw_only=True)
class DataSpec(ReadOptions):
    """`path` is anything that --data takes."""

    path: str

    __pydantic_config__: ClassVar = {"extra": "forbid"}

    def anchored(self, folder: Path) -> Self:
        """With its files, if they are in `folder`, named by absolute paths."""
        named = {"path": self.path, "labels": self.labels}
        found = {key: folder / name for key, name in named.items() if name}
        update: Any = {key: str(path.absolute()) for key, path in found.items() if path.is_file()}
        return replace(self, **update)
