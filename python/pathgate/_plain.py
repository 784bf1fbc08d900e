"""One level of an object as plain data. The extension calls this for types that JSON does not have."""

import dataclasses
import datetime
import enum
import ipaddress
import operator
import pathlib
import sys
import uuid
from collections import deque
from collections.abc import Mapping, Set, ValuesView
from typing import Any

_SPELLED = (uuid.UUID, pathlib.PurePath, ipaddress.IPv4Address, ipaddress.IPv6Address)


def plain(value: Any) -> object:
    if isinstance(value, enum.Enum):
        return value.value
    # The base class's methods give the value itself, whatever a subclass overrides.
    if isinstance(value, str):
        return str.__str__(value)
    if isinstance(value, int):
        return operator.index(value)
    if isinstance(value, float):
        return float.__float__(value)
    if isinstance(value, datetime.date | datetime.time):
        return value.isoformat()
    if pydantic := sys.modules.get("pydantic"):
        if isinstance(value, pydantic.RootModel):
            return value.root
        if isinstance(value, pydantic.BaseModel):
            # Not `model_dump`: serializers and `exclude` would hide from the guard what the tool reads.
            names = [*type(value).model_fields, *type(value).model_computed_fields]
            return {name: getattr(value, name) for name in names} | (value.model_extra or {})
        if isinstance(value, pydantic.AnyUrl):
            return str(value)
    if dataclasses.is_dataclass(value) and not isinstance(value, type):
        return {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
    if isinstance(value, Mapping):
        return dict(value.items())
    if isinstance(value, tuple) and hasattr(value, "_asdict"):
        return value._asdict()
    if isinstance(value, list | tuple | Set | deque | ValuesView):
        return list(value)
    if isinstance(value, _SPELLED):
        return str(value)
    if (numpy := sys.modules.get("numpy")) and isinstance(value, numpy.ndarray | numpy.number | numpy.bool_):
        return value.tolist()
    raise TypeError(f"`{type(value).__name__}` is not data")
