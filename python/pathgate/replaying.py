"""Recorded runs against rules: rows for analysis, and an assertion for tests."""

import warnings
from collections.abc import Mapping
from os import PathLike
from typing import Any, Literal

from pathgate import _native
from pathgate._native import Guard, Rules, TraceError

Trace = str | PathLike[str] | Mapping[str, object] | list[Any]
Level = Literal["exact", "sequence", "tools", "path", "writes"]
Asks = Literal["approve", "refuse"]


def replay(
    rules: Rules | str | PathLike[str],
    *traces: Trace,
    reference: str | None = None,
    level: Level = "path",
    asks: Asks = "approve",
    errors: Literal["raise", "warn"] = "raise",
) -> list[dict[str, Any]]:
    """A row for each trace, as `pathgate replay --format jsonl` prints it: `pandas.DataFrame(rows)`.

    A trace is a file, a folder, or data in any format that the command reads. One that cannot be read
    raises `TraceError`, unless `errors="warn"`.
    """
    rows, problems = _native.replay_rows(_loaded(rules), _spread(traces), reference, level, asks)
    if problems and errors != "warn":
        raise _trace_error(problems)
    for problem in problems:
        warnings.warn(problem, stacklevel=2)
    return rows


def assert_conforms(
    subject: Guard | Rules | str | PathLike[str],
    *traces: Trace,
    reference: str | None = None,
    level: Level | None = None,
) -> None:
    """Assert that a guard's run conforms, or, given rules and traces, that each of those does.

    The failure shows each call beside its step. A run without a reference does not conform.
    """
    __tracebackhide__ = True
    if isinstance(subject, Guard):
        if traces or reference or level:
            raise TypeError("a guard has its own run, reference and level")
        view = _native.departure(subject)
        views, count = [view] if view else [], 1
    else:
        if not traces:
            raise TypeError("give the traces to hold against these rules")
        found, problems = _native.departures(_loaded(subject), _spread(traces), reference, level or "path")
        if problems:
            raise _trace_error(problems)
        views, count = [view for view in found if view], len(found)
    if views:
        heading = f"{len(views)} of {count} runs do not conform" if count > 1 else "the run does not conform"
        raise AssertionError("\n\n".join([heading, *_first(views)]))


def _loaded(rules: Rules | str | PathLike[str]) -> Rules:
    return rules if isinstance(rules, Rules) else _native.load(rules)


def _spread(traces: tuple[Trace, ...]) -> list[Trace]:
    """A list of paths stands for those paths. Any other list is data, such as one run's messages."""
    spread: list[Trace] = []
    for trace in traces:
        if isinstance(trace, list) and trace and all(isinstance(each, str | PathLike) for each in trace):
            spread += trace
        else:
            spread.append(trace)
    return spread


def _trace_error(problems: list[str]) -> TraceError:
    return TraceError("\n".join(_first(problems)))


def _first(texts: list[str], shown: int = 10) -> list[str]:
    return texts if len(texts) <= shown else [*texts[:shown], f"and {len(texts) - shown} more"]
