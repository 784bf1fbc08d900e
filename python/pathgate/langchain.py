"""LangChain and LangGraph: `create_agent(..., middleware=[GuardMiddleware()])`."""

from collections.abc import Awaitable, Callable, Sequence
from typing import Any

from langchain.agents.middleware import AgentMiddleware
from langchain_core.messages import ToolMessage
from langchain_core.tools import BaseTool
from langgraph.errors import GraphInterrupt
from langgraph.prebuilt.tool_node import ToolCallRequest, ToolNode
from langgraph.types import Command, interrupt

from pathgate.current import current_guard
from pathgate.gate import Gate, off_loop
from pathgate.protocol import AnyGuard

GuardFor = Callable[[ToolCallRequest], AnyGuard]
_Reply = ToolMessage | Command[Any]


class GuardMiddleware(AgentMiddleware[Any, Any]):
    """Holds an agent's tool calls against the current guard, or `guard_for(request)`.

    List it last, so that it sees each call as it will run. With `ask=False`, an ask is a refusal.
    """

    def __init__(self, *, ask: bool = True, guard_for: GuardFor | None = None) -> None:
        super().__init__()
        self._ask = ask
        self._guard_for = guard_for or (lambda _: current_guard())

    def wrap_tool_call(
        self, request: ToolCallRequest, handler: Callable[[ToolCallRequest], _Reply]
    ) -> _Reply:
        gate, needs_answer = _gate(self._guard_for(request), request)
        if needs_answer and self._ask:
            gate.answer(self._approves(gate, request))
        if not gate.may_run:
            return _refusal(gate, request)
        try:
            reply = handler(request)
        except Exception as error:
            _record(gate, request, error)
            raise
        _record(gate, request, reply)
        return reply

    async def awrap_tool_call(
        self, request: ToolCallRequest, handler: Callable[[ToolCallRequest], Awaitable[_Reply]]
    ) -> _Reply:
        guard = self._guard_for(request)
        gate, needs_answer = await off_loop(guard, _gate, guard, request)
        if needs_answer and self._ask:
            await off_loop(guard, gate.answer, self._approves(gate, request))
        if not gate.may_run:
            return await off_loop(guard, _refusal, gate, request)
        try:
            reply = await handler(request)
        except Exception as error:
            await off_loop(guard, _record, gate, request, error)
            raise
        await off_loop(guard, _record, gate, request, reply)
        return reply

    def _approves(self, gate: Gate, request: ToolCallRequest) -> bool:
        call = request.tool_call
        question = {  # The shape that `HumanInTheLoopMiddleware` uses, so that its front ends work.
            "action_requests": [
                {"name": call["name"], "args": call["args"], "description": gate.decision.reason}
            ],
            "review_configs": [{"action_name": call["name"], "allowed_decisions": ["approve", "reject"]}],
            "call_id": call["id"],
        }
        try:
            answer = self._interrupt(question)
        except BaseException:
            gate.pause()
            raise
        match answer:
            case {"decisions": [{"type": "approve"}]}:
                return True
        return False

    def _interrupt(self, question: dict[str, Any]) -> object:
        return interrupt(question)


class _SharedTask(GuardMiddleware):
    """A `ToolNode` runs parallel calls in one task, where any of them may be handed any answer."""

    def _interrupt(self, question: dict[str, Any]) -> object:
        while question["call_id"]:  # No answer could name a call that has no id.
            answer = interrupt(question)
            if isinstance(answer, dict) and answer.get("call_id") == question["call_id"]:
                return answer
        return None


def guarded_tool_node(
    tools: Sequence[BaseTool | Callable[..., Any]],
    *,
    ask: bool = True,
    guard_for: GuardFor | None = None,
    **options: Any,
) -> ToolNode:
    """A guarded `ToolNode` for a graph of your own. An answer to its ask must repeat the ask's `call_id`."""
    held = _SharedTask(ask=ask, guard_for=guard_for)
    return ToolNode(
        tools, wrap_tool_call=held.wrap_tool_call, awrap_tool_call=held.awrap_tool_call, **options
    )


def _gate(guard: AnyGuard, request: ToolCallRequest) -> tuple[Gate, bool]:
    """The call's gate, and whether to take an answer for it."""
    call = request.tool_call
    resumed = guard.open_call(call["id"]) is not None if call["id"] else False
    gate = Gate(guard, call["name"], call["args"], call["id"])
    # LangGraph hands out a task's answers by position. A resumed call must take its answer even if it is
    # approved by now, or that would go to an `interrupt` in the tool itself.
    return gate, gate.asks or (resumed and gate.approved)


def _refusal(gate: Gate, request: ToolCallRequest) -> ToolMessage:
    call = request.tool_call
    return ToolMessage(gate.turn_away(), name=call["name"], tool_call_id=call["id"], status="error")


def _record(gate: Gate, request: ToolCallRequest, reply: object) -> None:
    if isinstance(reply, GraphInterrupt):
        gate.pause()
    elif isinstance(reply, Exception):
        gate.fail(reply)
    elif (message := _own_message(reply, request.tool_call["id"])) is None:
        gate.succeed(None)
    elif message.status == "error":
        gate.fail(message.text)
    elif any(isinstance(part, dict) and part.get("type") == "text" for part in _parts(message)):
        gate.succeed(str(message.text))
    else:
        gate.succeed(message.content)


def _parts(message: ToolMessage) -> list[Any]:
    return message.content if isinstance(message.content, list) else []


def _own_message(reply: object, call_id: str | None) -> ToolMessage | None:
    """A tool may answer with a `Command`, or a list of them, that carries its message."""
    match reply:
        case ToolMessage() if reply.tool_call_id == call_id:
            return reply
        case Command(update={"messages": inner}) | Command(update=inner):
            return _own_message(inner, call_id)
        case [*parts]:
            return next(filter(None, (_own_message(part, call_id) for part in parts)), None)
    return None
