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
        gate = _gate(self._guard_for(request), request)
        if (approved := self._persons_answer(gate, request)) is not None:
            gate.answer(approved)
        if not gate.decision.may_run:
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
        gate = await off_loop(guard, _gate, guard, request)
        if (approved := self._persons_answer(gate, request)) is not None:
            await off_loop(guard, gate.answer, approved)
        if not gate.decision.may_run:
            return await off_loop(guard, _refusal, gate, request)
        try:
            reply = await handler(request)
        except Exception as error:
            await off_loop(guard, _record, gate, request, error)
            raise
        await off_loop(guard, _record, gate, request, reply)
        return reply

    def _persons_answer(self, gate: Gate, request: ToolCallRequest) -> bool | None:
        # LangGraph hands out a task's answers by position. A call that was approved before must take its
        # answer again, or that would go to an `interrupt` in the tool itself.
        approved_before = gate.decision.verdict == "allow" and gate.decision.code not in (
            "on_path",
            "extra_read",
        )
        if not self._ask or not (gate.asks or approved_before):
            return None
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
        return _approves(answer) if gate.asks else None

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


def _gate(guard: AnyGuard, request: ToolCallRequest) -> Gate:
    return Gate(guard, request.tool_call["name"], request.tool_call["args"], request.tool_call["id"])


def _approves(answer: object) -> bool:
    match answer:
        case {"decisions": [{"type": "approve"}]}:
            return True
    return False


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
    else:
        blocks = [isinstance(part, dict) and part.get("type") == "text" for part in _parts(message)]
        gate.succeed(str(message.text) if any(blocks) else message.content)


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
