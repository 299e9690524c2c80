"""What a study needs to know about a method, and building the method itself.

Descriptions of built-in methods are cached, so that a command which finds every cell stored need
not import torch or scikit-learn.
"""

import inspect
import json
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import asdict, dataclass
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

from fsbench.core.errors import RunError, unknown
from fsbench.core.files import downloads_folder, write_file
from fsbench.core.parameters import checked
from fsbench.core.seeds import digest_files
from fsbench.core.text import folded
from fsbench.selectors import registry

if TYPE_CHECKING:
    from fsbench.selectors.base import Selector

SET_BY_STUDY = ("k", "n_features_to_select", "random_state", "device")


@dataclass(frozen=True)
class Method:
    name: str
    about: str
    defaults: dict[str, Any]
    revision: int | str
    ranking: str
    is_stacked: bool
    family: str
    citation: str
    grid: dict[str, list[Any]]
    presets: dict[str, dict[str, Any]]
    stackable: list[str]


def canonical_name(name: str) -> str:
    if ":" in name:
        return name
    spelled = folded(name)
    if spelled not in registry.BUILT_IN:
        raise unknown("method", name, registry.BUILT_IN, "Your own is named package.module:Class.")
    return spelled


def describe(name: str) -> Method:
    name = canonical_name(name)
    if name not in registry.BUILT_IN:
        return _inspect(name)
    path = downloads_folder().parent / "methods" / f"{name}.json"
    with suppress(OSError, ValueError, KeyError, TypeError):
        return Method(**json.loads(path.read_bytes())[_code_digest()])
    method = _inspect(name)
    with suppress(RunError):  # only a cache
        write_file(path, json.dumps({_code_digest(): asdict(method)}))
    return method


@cache
def _code_digest() -> str:
    files = [Path(__file__), *sorted(Path(registry.__file__).parent.rglob("*.py"))]
    return digest_files(files)


def _method_class(name: str) -> type:
    from fsbench.selectors.foreign import import_class

    return registry.built_in(name) if name in registry.BUILT_IN else import_class(name)


def _inspect(name: str) -> Method:
    from fsbench.selectors import foreign
    from fsbench.selectors.base import Selector

    cls: Any = _method_class(name)
    is_ours = issubclass(cls, Selector)
    traits = cls if is_ours else Selector
    defaults = {"scale": "standard"} | foreign.parameter_defaults(cls)
    fields = {
        "name": name,
        "about": (inspect.getdoc(cls) or "").partition("\n")[0],
        "defaults": {key: value for key, value in defaults.items() if key not in SET_BY_STUDY},
        "revision": cls.revision if name in registry.BUILT_IN else foreign.source_revision(cls),
        "ranking": "per_k" if not is_ours and foreign.size_parameter(cls) else traits.ranking,
        "is_stacked": is_ours and "device" in defaults,
        "grid": getattr(cls, "grid", {}),
    } | {trait: getattr(traits, trait) for trait in ("family", "citation", "presets", "stackable")}
    # A default that JSON cannot write, such as a function, is covered by the source's hash.
    return Method(**json.loads(json.dumps(fields, default=lambda value: None)))


def build(method: Method, params: Mapping[str, Any], k: int | None, device: str) -> "Selector":
    """The selector with these values in place of its defaults. Raises if one is not allowed."""
    from fsbench.selectors.base import Selector
    from fsbench.selectors.foreign import Foreign

    cls = _method_class(method.name)
    if issubclass(cls, Selector):
        on_device: dict[str, Any] = {"device": device} if method.is_stacked else {}
        return cls(k, **checked(cls, params), **on_device)
    settings = dict(params)
    scale = checked(Foreign, {"scale": settings.pop("scale", "standard")})
    return Foreign(k, estimator=cls, settings=settings, **scale)
