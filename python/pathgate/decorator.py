"""Guarding plain functions."""

import functools
import inspect
from collections.abc import Awaitable, Callable, Collection
from typing import Any, TypeVar, overload

from pathgate._native import PathgateError
from pathgate.current import current_guard
from pathgate.gate import Gate, off_loop
from pathgate.protocol import AnyDecision

_F = TypeVar("_F", bound=Callable[..., Any])
Ask = Callable[[str, dict[str, Any], AnyDecision], bool | Awaitable[bool]]


class RefusedError(PathgateError):
    """A guarded function did not run. The text is the message for the model."""

    def __init__(self, gate: Gate) -> None:
        super().__init__(gate.turn_away())
        self.decision = gate.decision


@overload
def guarded(function: _F, /) -> _F: ...
@overload
def guarded(
    *, name: str | None = None, ask: Ask | None = None, ignore: Collection[str] = ()
) -> Callable[[_F], _F]: ...
def guarded(
    function: Callable[..., Any] | None = None,
    /,
    *,
    name: str | None = None,
    ask: Ask | None = None,
    ignore: Collection[str] = (),
) -> Callable[..., Any]:
    """Check each call of a function with the current guard, and record its outcome.

    `name` is the tool's name in the rules, if not the function's. `ask(tool, args, decision)` gives a
    person's answer, and only `True` approves. `ignore` names parameters that the host fills, not the model.
    """
    if function is None:
        return functools.partial(guarded, name=name, ask=ask, ignore=ignore)
    if inspect.isgeneratorfunction(function) or inspect.isasyncgenfunction(function):
        raise TypeError("a generator has no single outcome to record: guard a function that returns a list")
    tool = name or function.__name__
    arguments = _argument_reader(function, ignore)

    @functools.wraps(function)
    def call(*positional: Any, **named: Any) -> Any:
        args = arguments(positional, named)
        gate = Gate(current_guard(), tool, args)
        if gate.asks and ask:
            gate.answer(ask(tool, args, gate.decision) is True)
        if not gate.may_run:
            raise RefusedError(gate)
        try:
            result = function(*positional, **named)
        except Exception as error:
            gate.fail(error)
            raise
        if inspect.iscoroutine(result):  # Another decorator hid that the function is asynchronous.
            return _recorded(gate, lambda: result)
        gate.succeed(result)
        return result

    @functools.wraps(function)
    async def call_async(*positional: Any, **named: Any) -> Any:
        args, guard = arguments(positional, named), current_guard()
        gate = await off_loop(guard, Gate, guard, tool, args)
        if gate.asks and ask:
            answer = ask(tool, args, gate.decision)
            answer = await answer if inspect.isawaitable(answer) else answer
            await off_loop(guard, gate.answer, answer is True)
        if not gate.may_run:
            raise await off_loop(guard, RefusedError, gate)
        return await _recorded(gate, lambda: function(*positional, **named))

    if inspect.iscoroutinefunction(function):
        return call_async
    if inspect.iscoroutinefunction(ask):
        raise TypeError("`ask` can be asynchronous only if the function is")
    return call


async def _recorded(gate: Gate, call: Callable[[], Awaitable[Any]]) -> Any:
    try:
        result = await call()
    except Exception as error:
        await off_loop(gate.guard, gate.fail, error)
        raise
    await off_loop(gate.guard, gate.succeed, result)
    return result


def _argument_reader(
    function: Callable[..., Any], ignore: Collection[str]
) -> Callable[[tuple[Any, ...], dict[str, Any]], dict[str, Any]]:
    """Names the arguments that a caller passed. Defaults stay out, as they do in a model's call."""
    signature = inspect.signature(function)
    parameters = list(signature.parameters.values())
    if unknown := set(ignore) - set(signature.parameters):
        raise TypeError(f"`ignore` names no parameter of `{function.__name__}`: {sorted(unknown)}")
    hidden = {*ignore, *(first.name for first in parameters[:1] if first.name in ("self", "cls"))}
    rest = next((each.name for each in parameters if each.kind is each.VAR_KEYWORD), "")

    def arguments(positional: tuple[Any, ...], named: dict[str, Any]) -> dict[str, Any]:
        bound = signature.bind(*positional, **named).arguments
        more = bound.pop(rest, {})
        # `dict` refuses a name that is given twice, which would hide one of its values from the guard.
        return dict(**{key: value for key, value in bound.items() if key not in hidden}, **more)

    return arguments
