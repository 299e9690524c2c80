"""The kinds of value that parameters take, and checking them."""

from collections.abc import Mapping
from functools import cache
from typing import Annotated, Any, get_type_hints

from pydantic import BeforeValidator, Field, TypeAdapter, ValidationError

from fsbench.core.errors import InputError, unknown


def as_tuple(value: Any) -> Any:
    """Return the items of a list, range or array, or else the one value, as a tuple."""
    if hasattr(value, "tolist"):
        value = value.tolist()
    return tuple(value) if isinstance(value, list | tuple | range) else (value,)


Count = Annotated[int, Field(ge=1)]
CountOrZero = Annotated[int, Field(ge=0)]
Positive = Annotated[float, Field(gt=0, allow_inf_nan=False)]
NonNegative = Annotated[float, Field(ge=0, allow_inf_nan=False)]
Proportion = Annotated[float, Field(ge=0, lt=1)]
Widths = Annotated[tuple[Count, ...], Field(min_length=1), BeforeValidator(as_tuple)]


@cache
def _adapter(owner: type, name: str) -> TypeAdapter[Any]:
    return TypeAdapter(get_type_hints(owner, include_extras=True)[name])


def checked(owner: type, values: Mapping[str, Any]) -> dict[str, Any]:
    """Convert the values to the annotated types of the dataclass `owner`."""
    names = owner.__dataclass_fields__  # type: ignore[attr-defined]
    result = {}
    for name, value in values.items():
        if name not in names:
            raise unknown(f"parameter of {owner.__name__}", name, names)
        try:
            result[name] = _adapter(owner, name).validate_python(value)
        except ValidationError as error:
            rule = error.errors()[0]["msg"].replace("Input should", "it should")
            raise InputError(f"Parameter {name} is {value!r}, but {rule}.") from None
    return result
