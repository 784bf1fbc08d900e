"""Which guard follows the run that is executing now."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import TypeVar

from pathgate._native import PathgateError
from pathgate.protocol import AnyGuard

_GuardT = TypeVar("_GuardT", bound=AnyGuard)
_current: ContextVar[AnyGuard | None] = ContextVar("pathgate.guard", default=None)


@contextmanager
def using(guard: _GuardT) -> Iterator[_GuardT]:
    """Hold the tool calls made inside the block, and in the tasks that it starts, against `guard`."""
    token = _current.set(guard)
    try:
        yield guard
    finally:
        _current.reset(token)


def current_guard() -> AnyGuard:
    """The guard of the nearest `using` block. Outside one, no guarded tool runs."""
    guard = _current.get()
    if guard is None:
        raise PathgateError("this run has no guard: run the agent inside `with pathgate.using(guard):`")
    return guard
