"""OpenAI Agents SDK: `Agent(..., tools=guarded_tools([find_orders, refund]))`."""

import copy
import json
from collections.abc import Iterable
from typing import Any

from agents import (
    Agent,
    FunctionTool,
    RunContextWrapper,
    Tool,
    ToolApprovalItem,
    ToolGuardrailFunctionOutput,
    ToolInputGuardrail,
    ToolInputGuardrailData,
)
from agents.tool import (
    maybe_invoke_function_tool_failure_error_function,
    set_function_tool_failure_error_function,
)
from agents.tool_context import ToolContext
from agents.util._approvals import evaluate_function_tool_approval

from pathgate.current import current_guard
from pathgate.gate import Gate, off_loop
from pathgate.protocol import AnyGuard


def guarded_tools(tools: Iterable[Tool], *, ask: bool = True) -> list[Tool]:
    """Copies of function tools, held against the current guard. With `ask=False`, an ask is a refusal."""
    return [_guarded(tool, ask) for tool in tools]


def _guarded(tool: Tool, ask: bool) -> FunctionTool:
    if not isinstance(tool, FunctionTool):
        raise TypeError(f"`{tool.name}` is no function tool, so its calls cannot be guarded")
    errors: dict[int, Exception] = {}

    async def needs_approval(context: RunContextWrapper[Any], args: dict[str, Any], call_id: str) -> bool:
        guard = current_guard()
        gate = await off_loop(guard, Gate, guard, tool.qualified_name, args, call_id)
        gate.pause()
        if not gate.may_run or tool.needs_approval is False:
            return ask and gate.asks
        own = await evaluate_function_tool_approval(tool, context, json.dumps(args), call_id)
        return own.outcome != "invoke"

    async def admit(data: ToolInputGuardrailData) -> ToolGuardrailFunctionOutput:
        guard = current_guard()
        refusal = await off_loop(guard, _refusal, guard, data.context, ask)
        if refusal is None:
            return ToolGuardrailFunctionOutput.allow()
        return ToolGuardrailFunctionOutput.reject_content(refusal)

    async def note_error(context: RunContextWrapper[Any], error: Exception) -> Any:
        # The SDK turns an exception into ordinary output, which must not count as a result.
        errors[id(context)] = error
        return await maybe_invoke_function_tool_failure_error_function(
            function_tool=tool, context=context, error=error
        )

    async def invoke(context: ToolContext[Any], arguments: str) -> Any:
        guard = current_guard()
        gate = await off_loop(guard, _gate, guard, context)
        if not gate.may_run:
            return await off_loop(guard, gate.turn_away)
        try:
            result = await inner.on_invoke_tool(context, arguments)
        except Exception as raised:
            await off_loop(guard, gate.fail, raised)
            raise
        finally:
            error = errors.pop(id(context), None)
        await (off_loop(guard, gate.succeed, result) if error is None else off_loop(guard, gate.fail, error))
        return result

    inner = set_function_tool_failure_error_function(copy.copy(tool), note_error)
    outer = copy.copy(tool)
    outer.on_invoke_tool = invoke
    outer.tool_input_guardrails = [*(tool.tool_input_guardrails or []), ToolInputGuardrail(admit, "pathgate")]
    if ask or callable(tool.needs_approval):
        outer.needs_approval = needs_approval
    return outer


def _gate(guard: AnyGuard, context: ToolContext[Any]) -> Gate:
    # Parsed as the SDK parses them, so that each of its hooks shows the guard the same call.
    try:
        args = json.loads(context.tool_arguments or "{}")
    except ValueError:
        args = None
    return Gate(guard, context.qualified_tool_name, args, context.tool_call_id)


def _refusal(guard: AnyGuard, context: ToolContext[Any], ask: bool) -> str | None:
    # After `always_approve`, the SDK skips `needs_approval`. Nobody has then seen this call.
    earlier = guard.open_call(context.tool_call_id) if ask else None
    gate = _gate(guard, context)
    if gate.asks and earlier is not None and earlier.verdict == "ask":
        approved = _persons_answer(context)
        if approved is None:  # Guardrails may be set to run before the person is asked, too.
            gate.pause()
            return None
        gate.answer(approved)
    if not gate.may_run:
        return gate.turn_away()
    gate.pause()
    return None


def _persons_answer(context: ToolContext[Any]) -> bool | None:
    if not isinstance(context.agent, Agent) or context.tool_call is None:
        return None
    item = ToolApprovalItem(context.agent, context.tool_call)
    if context.tool_namespace == context.tool_name:  # How the API marks a tool that was loaded by search.
        item.tool_lookup_key = ("deferred_top_level", context.tool_name)
    return context.get_approval_status(context.tool_name, context.tool_call_id, existing_pending=item)
