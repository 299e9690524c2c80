"""The data sets that fsbench knows by name, from datasets.toml."""

import re
import tomllib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import quote

from fsbench.core.errors import InputError, unknown
from fsbench.core.text import folded
from fsbench.data.split_proportions import SplitProportions

FORMULA, DECOYS = "formula", "decoys"
FEWEST_ROWS = 10
# What to cite for a name with each of these prefixes.
CITE = {
    "skfeature": ("li2018",),
    "uci": ("uci",),
    "openml": ("vanschoren2014",),
    DECOYS: ("cherepanova2023",),
}


class Shape(NamedTuple):
    samples: int
    features: int
    classes: int = 0  # none for a continuous or survival outcome

    def __str__(self) -> str:
        return f"{self.samples} samples, {self.features} features and {self.classes} classes"


@dataclass(frozen=True)
class SourceFile:
    """A file that a set is read from. It must match one of its hashes, if it has any."""

    name: str
    urls: tuple[str, ...] = ()
    hashes: tuple[str, ...] = ()


@dataclass(frozen=True)
class Pooling:
    """How the cohorts of a collection become one table."""

    cohorts: Mapping[str, str]  # name -> FILE, or FILE#SHEET
    where: Mapping[str, str] = field(default_factory=dict)  # column -> the value that is kept
    features: Sequence[str] = ()  # all that the cohorts share, if none is listed


@dataclass(frozen=True)
class CatalogueEntry:
    name: str
    cache_name: str  # entries that read the same files share it
    source: str = ""  # as in "uci:342"; empty where `files` give their own addresses
    files: tuple[SourceFile, ...] = ()
    folders: tuple[str, ...] = ()  # searched for `files` after the mirror
    reader: str = "any"
    shape: Shape | None = None
    about: str = ""
    credit: str = ""
    cite: tuple[str, ...] = ()  # keys of references.bib
    aliases: tuple[str, ...] = ()
    layout: Mapping[str, Any] = field(default_factory=dict)  # data options that join its files
    roles: Mapping[str, Any] = field(default_factory=dict)  # those that a user may replace
    pooling: Pooling | None = None
    proportions: SplitProportions = field(default_factory=SplitProportions)
    params: Mapping[str, Mapping[str, Any]] = field(default_factory=dict)
    draw: int = 0  # a formula gives other rows, and other true columns, in each draw
    has_decoys: bool = False

    @property
    def formula(self) -> str:
        """Return the name of the formula that generates it, or nothing for any other set."""
        service, _, key = self.source.partition(":")
        return key if service == FORMULA else ""


def entries() -> list[CatalogueEntry]:
    return [_listed_entry(name) for name in _document()["sets"]]


def find_entry(name: str) -> CatalogueEntry | None:
    """Return the entry for a catalogue name, SERVICE:ID, decoys:NAME or a generator with a size.

    For any other name it is None.
    """
    service, colon, key = name.partition(":")
    service = service.casefold()
    if colon and service == "skfeature":
        key = _skfeature_name(key)
        credit = _document()["skfeature"]["credit"]
        files = (_skfeature_file(key),)
        return CatalogueEntry(
            f"skfeature:{key}", f"skfeature-{key}", files=files, credit=credit, cite=CITE[service]
        )
    if colon and service in ("uci", "openml"):
        if not (key.isascii() and key.isdigit()):
            raise InputError(f"{name!r} needs the data set's number, as in {service}:54.")
        source = f"{service}:{int(key)}"
        return CatalogueEntry(source, source.replace(":", "-"), source, cite=CITE[service])
    if colon and service == DECOYS:
        return _with_decoys(key)
    if colon and (generator := find_entry(service)) and generator.formula:
        return _resized(generator, key)
    for entry in entries():
        if folded(name) in map(folded, (entry.name, *entry.aliases)):
            return entry
    return None


def _with_decoys(name: str) -> CatalogueEntry:
    entry = find_entry(name)
    if entry is None or entry.has_decoys:
        raise unknown("data set to add decoys to", name, _document()["sets"])
    cite = (*entry.cite, *CITE[DECOYS])
    return replace(entry, name=f"{DECOYS}:{entry.name}", has_decoys=True, cite=cite)


def _resized(entry: CatalogueEntry, size: str) -> CatalogueEntry:
    """Return the generator at a size that is written ROWSxFEATURES, or ROWSxFEATURES:DRAW."""
    assert entry.shape
    match = re.fullmatch(r"([0-9]{1,9})[x×]([0-9]{1,9})(?::([0-9]{1,9}))?", size.casefold())
    if not match or int(match[1]) < FEWEST_ROWS:
        raise InputError(
            f"{size!r} is no size for {entry.name}; give its rows (at least {FEWEST_ROWS}) and "
            f"features, as in {entry.name}:500x100."
        )
    rows, features, draw = int(match[1]), int(match[2]), int(match[3] or 0)
    name = f"{entry.name}:{rows}x{features}" + (f":{draw}" if draw else "")
    return replace(entry, name=name, shape=Shape(rows, features, entry.shape.classes), draw=draw)


@cache
def _document() -> dict[str, Any]:
    here = Path(__file__)
    in_wheel, in_checkout = here.with_name("datasets.toml"), here.parents[3] / "datasets.toml"
    return tomllib.loads((in_wheel if in_wheel.exists() else in_checkout).read_text("utf-8"))


def _listed_entry(name: str) -> CatalogueEntry:
    sets = _document()["sets"]
    origin = sets[name].get("like", name)
    keys = sets[origin] | {"aliases": ()} | sets[name]
    keys["credit"] = keys["credit"].format(**_document()["credits"])
    source = keys.get("source", "")
    files = tuple(
        SourceFile(
            file["name"],
            tuple(_address(folder, file["name"]) for folder in file.get("from", ())),
            tuple(file.get("hashes", ())),
        )
        for file in keys.get("files", ())
    )
    if source.startswith("skfeature:"):
        source, files = "", (_skfeature_file(source.removeprefix("skfeature:")),)
    return CatalogueEntry(
        name,
        origin,
        source,
        files,
        folders=tuple(keys.get("folders", ())),
        reader=keys.get("reader", "any"),
        shape=Shape(**keys["shape"]),
        about=keys["about"],
        credit=keys["credit"],
        cite=tuple(keys.get("cite", ())),
        aliases=tuple(keys["aliases"]),
        layout=keys.get("layout", {}),
        roles=keys.get("roles", {}),
        pooling=Pooling(**keys["pooling"]) if "pooling" in keys else None,
        proportions=SplitProportions(**keys.get("shares", {})),
        params=keys.get("params", {}),
    )


def _address(folder: str, name: str) -> str:
    """A folder may start with a name from the table of hosts, as in {stabl}."""
    return folder.format(**_document()["hosts"]) + quote(name, safe="+")


def _skfeature_name(typed: str) -> str:
    names = {folded(name): name for name in _document()["skfeature"]["blobs"]}
    if folded(typed) not in names:
        raise unknown("scikit-feature set", typed, names.values())
    return names[folded(typed)]


def _skfeature_file(name: str) -> SourceFile:
    listing = _document()["skfeature"]
    urls = [f"{listing['from']}{name}.mat"]
    if other_name := listing["second_names"].get(name):
        urls.append(f"{listing['second']}{other_name}.mat")
    return SourceFile(f"{name}.mat", tuple(urls), (f"git:{listing['blobs'][name]}",))
