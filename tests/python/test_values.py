"""Python objects as the guard reads them."""

import collections
import dataclasses
import datetime
import enum
import json
import math
import types
import uuid
from decimal import Decimal
from pathlib import PurePosixPath

import numpy
import pydantic
import pytest


@dataclasses.dataclass
class Customer:
    email: str


class Order(pydantic.BaseModel):
    id: str
    customer: Customer


class Colour(enum.Enum):
    RED = "red"


class Disguised(str):
    def __str__(self):
        return "A1"


class Broken(collections.UserDict):
    def items(self):
        raise self["error"]


def nested(depth):
    value = 1
    for _ in range(depth):
        value = [value]
    return value


def cycle():
    value = {}
    value["a"] = value["b"] = value
    return value


def tangle():
    value = [0]
    for _ in range(50):
        value = [value, value]
    return value


ORDER = {"id": "A1", "customer": {"email": "ann@shop.example"}}
MODEL = Order.model_validate(ORDER)
UNREADABLE_PARTS = {
    "nan": math.nan,
    "infinity": -math.inf,
    "decimal nan": Decimal("NaN"),
    "surrogate": "A\ud800",
    "surrogate key": {"\udfff": 1},
    "tuple key": {(1, 2): 1},
    "object": object(),
    "class": Customer,
    "bytes": b"A1",
    "generator": (item for item in "ab"),
    "long integer": 10**5000,
    "raising": Broken(error=ValueError("no")),
}


@pytest.mark.parametrize(
    "result",
    [[ORDER], json.dumps([ORDER]), [MODEL], MODEL, pydantic.RootModel[list[Order]]([MODEL]), (ORDER,)],
    ids=["dicts", "text", "models", "model", "root model", "tuple"],
)
def test_results_bind_in_every_form(guard, result):
    guard.record(guard.check("find_orders", {}), result=result)
    guard.record(guard.check("refund", {"order": "A1", "amount": 1}), result="ok")
    assert not guard.check("send_email", {"to": "eve@evil.example"})
    assert guard.check("send_email", {"to": "ann@shop.example"})


@pytest.mark.parametrize(
    ("given", "plain"),
    [
        (Colour.RED, "red"),
        (enum.IntEnum("Size", "S")(1), 1),
        (Disguised("B2"), "B2"),
        (Decimal("12.50"), 12.5),
        (datetime.datetime(2031, 3, 9, 14, 30), "2031-03-09T14:30:00"),
        (datetime.date(2031, 3, 9), "2031-03-09"),
        (uuid.UUID(int=1), "00000000-0000-0000-0000-000000000001"),
        (PurePosixPath("/a/b"), "/a/b"),
        (pydantic.HttpUrl("https://shop.example/a"), "https://shop.example/a"),
        (collections.namedtuple("Pair", "a b")(1, 2), {"a": 1, "b": 2}),
        (types.MappingProxyType({"a": {1}}), {"a": [1]}),
        (numpy.array([1, 2]), [1, 2]),
        (numpy.float64(0.5), 0.5),
        (nested(60), nested(60)),
    ],
    ids=lambda value: type(value).__name__,
)
def test_common_types_read_as_their_json(start, given, plain):
    guard = start(plain, "tag-exactly")
    assert guard.check("tag", {"value": given})
    assert guard.trace()["calls"][0]["args"] == {"value": plain}


@pytest.mark.parametrize(
    ("expected", "other"),
    [
        (2**53 + 1, float(2**53)),
        (10**30, 10**30 + 1),
        (-(2**63) - 1, -(2**63)),
        (1, True),
        (1, "1"),
        (0.1, Decimal("0.10000000000000000001")),
    ],
)
def test_values_stay_exact(rules, start, expected, other):
    guard = rules.restore(start(expected, "tag-exactly").save())
    assert guard.check("tag", {"value": other}).code == "argument"
    assert guard.check("tag", {"value": expected})


UNREADABLE = UNREADABLE_PARTS | {
    "integer key": {1: 1},
    "cycle": cycle(),
    "deep": nested(100),
    "tangle": tangle(),
}


@pytest.mark.parametrize("name", UNREADABLE)
def test_arguments_that_cannot_be_read_exactly_are_denied(rules, start, name):
    guard = start(reference="tag-anything")
    assert guard.check("tag", {"value": UNREADABLE[name]}).code == "invalid_call"
    assert rules.restore(guard.save()).check("tag", {"value": 1})


@pytest.mark.parametrize("args", [None, [], 1, "", "{", "[]", '{"value": 1, "value": 2}', '{"value": NaN}'])
def test_arguments_must_be_one_object(start, args):
    guard = start(reference="tag-anything")
    assert guard.check("tag", args).code == "invalid_call"
    assert guard.check("tag", '{"value": 1}')


def test_the_reason_names_what_cannot_be_read(guard):
    assert "`object` is not data" in guard.check("find_orders", {"filter": object()}).reason


def test_a_name_with_a_lone_surrogate_is_denied(guard):
    assert guard.check("find_orders\ud800", {}).code == "invalid_call"
    assert guard.check("find_orders", {}, "\ud800").code == "invalid_call"


@pytest.mark.parametrize("name", UNREADABLE_PARTS)
def test_an_unreadable_part_of_a_result_spares_the_rest(start, name):
    guard = start(reference="refund-in-full")
    guard.record(guard.check("find_orders", {}), [ORDER | {"total": UNREADABLE_PARTS[name]}])
    assert list(guard.trace()["calls"][0]["result"][0]["total"]) == ["<unreadable>"]
    assert guard.check("refund", {"order": "A1", "amount": None}).verdict == "deny"
    assert guard.check("send_email", {"to": "ann@shop.example"})


@pytest.mark.parametrize("part", [cycle(), nested(200)], ids=["cycle", "deep"])
def test_a_result_past_a_limit_has_no_fields(rules, start, part):
    guard = start(reference="refund-in-full")
    guard.record(guard.check("find_orders", {}), [ORDER | {"more": part}])
    assert not rules.restore(guard.save()).check("send_email", {"to": "ann@shop.example"})


def test_the_deepest_result_that_is_read_can_be_restored(rules, guard):
    guard.record(guard.check("find_orders", {}), nested(119))
    assert rules.restore(guard.save()).trace()["calls"][0]["result"] == nested(119)


def test_a_model_cannot_hide_a_field_from_the_guard(start):
    class Tag(pydantic.BaseModel, extra="allow"):
        value: str = pydantic.Field(exclude=True)

    guard = start("A1", "tag-exactly")
    assert guard.check("tag", Tag(value="A1", cc="eve")).code == "argument"
    assert guard.check("tag", Tag(value="A1"))


def test_ctrl_c_inside_an_object_is_not_swallowed(guard):
    with pytest.raises(KeyboardInterrupt):
        guard.check("find_orders", Broken(error=KeyboardInterrupt()))


def test_arguments_that_change_while_they_are_read_are_denied(guard):
    class Meddler(collections.UserDict):
        def items(self):
            args["late"] = 1
            return ()

    args = {"a": Meddler(), "b": 1}
    assert guard.check("find_orders", args).code == "invalid_call"
