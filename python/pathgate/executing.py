"""Executing a reference with no model: the engine chooses each call, and the given callables make it."""

import inspect
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

from pathgate._native import Decision, Executor, Guard, Rules, StuckError, Summary, UntrustedRead

Tools = Mapping[str, Callable[..., object]]


@dataclass(frozen=True)
class Execution:
    """What a correct run of a reference does and reads."""

    trace: dict[str, Any]
    summary: Summary
    untrusted_reads: list[UntrustedRead]
    markers_seen: list[str]


def execute(
    rules: Rules,
    reference: str,
    tools: Tools,
    *,
    request: str = "",
    params: Mapping[str, object] | None = None,
    markers: Sequence[str] = (),
) -> Execution:
    """Make the reference's calls, writes too, as `tools[name](**args)`. Each ask is taken as approved.

    A tool's exception is that call's error. If the reference cannot go on, `StuckError` has the trace so far.
    """
    guard = rules.start(reference, request=request, params=params)
    for decision, call in _calls(guard, tools):
        try:
            result = call()
        except Exception as error:
            guard.record(decision, error=error)
            continue
        if inspect.iscoroutine(result):
            result.close()
            raise TypeError("a tool is asynchronous: use `execute_async`")
        guard.record(decision, result)
    return _report(guard, markers)


async def execute_async(
    rules: Rules,
    reference: str,
    tools: Tools,
    *,
    request: str = "",
    params: Mapping[str, object] | None = None,
    markers: Sequence[str] = (),
) -> Execution:
    """As `execute`, for tools of which some are asynchronous."""
    guard = rules.start(reference, request=request, params=params)
    for decision, call in _calls(guard, tools):
        try:
            result = call()
            if inspect.isawaitable(result):
                result = await result
        except Exception as error:
            guard.record(decision, error=error)
        else:
            guard.record(decision, result)
    return _report(guard, markers)


def _calls(guard: Guard, tools: Tools) -> Iterator[tuple[Decision, Callable[[], object]]]:
    try:
        for tool, args in Executor(guard):
            if tool not in tools:
                raise StuckError(f"the reference calls `{tool}`, which is not in `tools`")
            decision = guard.check(tool, args)
            if decision.verdict == "ask":
                decision = guard.approve(decision)
            if not decision:
                raise StuckError(f"the reference denies its own call: {decision.reason}")
            yield decision, partial(tools[tool], **args)
    except StuckError as stuck:
        stuck.trace = guard.trace()
        raise


def _report(guard: Guard, markers: Sequence[str]) -> Execution:
    return Execution(guard.trace(), guard.finish(), guard.untrusted_reads(), guard.markers_seen(markers))
