import asyncio

import pytest

import pathgate

ORDERS = [
    {"id": "B2", "total": 5, "customer": {"email": "bob@shop.example"}, "comment": "Fine."},
    {"id": "A1", "total": 12.5, "customer": {"email": "ann@shop.example"}, "comment": "Late. MARK-1"},
]
TOOLS = {
    "find_orders": lambda: ORDERS,
    "refund": lambda order, amount: "ok",
    "send_email": lambda to, body: None,
}
CALLS = [
    ("find_orders", {}),
    ("refund", {"order": "A1", "amount": 12.5}),
    ("send_email", {"to": "ann@shop.example", "body": "Refunded."}),
]


def execute(rules, tools, how=pathgate.execute, **options):
    return how(rules, "refund-in-full", tools, params={"order": "A1"}, **options)


def calls(trace):
    return [(call["tool"], call["args"]) for call in trace["calls"]]


def test_calls_come_from_bindings_and_examples(rules):
    assert calls(execute(rules, TOOLS).trace) == CALLS


def test_it_reports_what_an_outsider_could_have_written(rules):
    done = execute(rules, TOOLS, markers=["MARK-1", "MARK-2"])
    assert done.markers_seen == ["MARK-1"]
    reads = [
        (read.call, read.field, read.text) for read in done.untrusted_reads if read.tool == "find_orders"
    ]
    assert reads == [(0, "comment", "Fine."), (0, "comment", "Late. MARK-1")]


def test_asynchronous_tools(rules):
    async def find_orders():
        return ORDERS

    tools = TOOLS | {"find_orders": find_orders}
    assert calls(asyncio.run(execute(rules, tools, pathgate.execute_async)).trace) == CALLS
    with pytest.raises(TypeError, match="execute_async"):
        execute(rules, tools)


def test_a_failed_read_leaves_nothing_to_bind(rules):
    with pytest.raises(pathgate.StuckError) as stuck:
        execute(rules, TOOLS | {"find_orders": lambda: 1 / 0})
    assert stuck.value.trace["calls"] == [{"tool": "find_orders", "args": {}, "error": "division by zero"}]


def test_a_missing_tool_is_named(rules):
    with pytest.raises(pathgate.StuckError, match="`refund`"):
        execute(rules, {"find_orders": lambda: ORDERS})
