"""Google ADK: `App(..., plugins=[GuardPlugin()])`."""

from collections.abc import Callable
from typing import Any
from weakref import WeakKeyDictionary

from google.adk.plugins.base_plugin import BasePlugin
from google.adk.tools.base_tool import BaseTool
from google.adk.tools.tool_context import ToolContext

from pathgate.current import current_guard
from pathgate.gate import Gate, off_loop
from pathgate.protocol import AnyGuard


class GuardPlugin(BasePlugin):
    """Holds the tool calls of an app's agents against the current guard, or `guard_for(tool_context)`.

    List it first: a plugin that answers a callback hides it from later ones.
    With `ask=False`, an ask is a refusal.
    """

    def __init__(
        self, *, ask: bool = True, guard_for: Callable[[ToolContext], AnyGuard] | None = None
    ) -> None:
        super().__init__(name="pathgate")
        self._ask = ask
        self._guard_for = guard_for
        # Only calls that were let through: the after-callback fires for the others too.
        self._running: WeakKeyDictionary[ToolContext, Gate] = WeakKeyDictionary()

    async def before_tool_callback(
        self, *, tool: BaseTool, tool_args: dict[str, Any], tool_context: ToolContext
    ) -> dict[str, Any] | None:
        guard = self._guard_for(tool_context) if self._guard_for else current_guard()
        gate = await off_loop(guard, Gate, guard, tool.name, tool_args, tool_context.function_call_id)
        confirmation = tool_context.tool_confirmation
        if self._ask and gate.asks and confirmation is None:
            gate.pause()
            tool_context.request_confirmation(hint=gate.decision.reason)
            tool_context.actions.skip_summarization = True
            return {"error": gate.decision.message}
        if self._ask and (gate.asks or gate.approved) and confirmation is not None:
            await off_loop(guard, gate.answer, confirmation.confirmed)
        if not gate.may_run:
            return {"error": await off_loop(guard, gate.turn_away)}
        self._running[tool_context] = gate
        return None

    async def after_tool_callback(
        self, *, tool: BaseTool, tool_args: dict[str, Any], tool_context: ToolContext, result: dict[str, Any]
    ) -> None:
        if (gate := self._running.pop(tool_context, None)) is None:
            return
        actions, call_id = tool_context.actions, tool_context.function_call_id
        if call_id in actions.requested_tool_confirmations or call_id in actions.requested_auth_configs:
            gate.pause()
        elif _reports_error(result):
            await off_loop(gate.guard, gate.fail, result)
        else:
            await off_loop(gate.guard, gate.succeed, result)

    async def on_tool_error_callback(
        self, *, tool: BaseTool, tool_args: dict[str, Any], tool_context: ToolContext, error: Exception
    ) -> None:
        if gate := self._running.pop(tool_context, None):
            await off_loop(gate.guard, gate.fail, error)


def _reports_error(result: object) -> bool:
    """The ways in which ADK itself, its MCP tools, and tools written to its advice report failure."""
    return isinstance(result, dict) and bool(
        result.get("error") or result.get("isError") or result.get("status") == "error"
    )
