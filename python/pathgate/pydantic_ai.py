"""Pydantic AI: `Agent(..., capabilities=[GuardCapability()])`."""

from dataclasses import dataclass
from typing import Any

from pydantic_ai import RunContext, ToolDefinition
from pydantic_ai.capabilities import AbstractCapability, CapabilityOrdering
from pydantic_ai.capabilities.abstract import ValidatedToolArgs, WrapToolExecuteHandler
from pydantic_ai.exceptions import ApprovalRequired, CallDeferred, ToolFailed
from pydantic_ai.messages import ToolCallPart, ToolReturn

from pathgate.current import current_guard
from pathgate.gate import Gate, off_loop


@dataclass(kw_only=True)
class GuardCapability(AbstractCapability[Any]):
    """Holds an agent's tool calls against the current guard. With `ask=False`, an ask is a refusal."""

    ask: bool = True

    def get_ordering(self) -> CapabilityOrdering:
        # Inside any capability that retries a call, so that each attempt is checked.
        return CapabilityOrdering(position="innermost")

    async def wrap_tool_execute(
        self,
        ctx: RunContext[Any],
        *,
        call: ToolCallPart,
        tool_def: ToolDefinition,
        args: ValidatedToolArgs,
        handler: WrapToolExecuteHandler,
    ) -> Any:
        guard = current_guard()
        # The model's own arguments, as a trace has them: `args` has the defaults filled in.
        gate = await off_loop(guard, Gate, guard, call.tool_name, call.args or {}, call.tool_call_id)
        if gate.asks and self.ask:
            if not ctx.tool_call_approved:
                gate.pause()
                raise ApprovalRequired({"code": gate.decision.code, "reason": gate.decision.reason})
            await off_loop(guard, gate.answer, True)
        if not gate.may_run:
            raise ToolFailed(await off_loop(guard, gate.turn_away))
        try:
            result = await handler(args)
        except (ApprovalRequired, CallDeferred):
            gate.pause()
            raise
        except Exception as error:
            await off_loop(guard, gate.fail, error)
            raise
        await off_loop(guard, gate.succeed, result.return_value if isinstance(result, ToolReturn) else result)
        return result
