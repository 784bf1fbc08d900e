"""Prints the CPU seconds that invariant-ai takes to decide a payment after 5 reads. `python.py` runs it.

It uses `LocalPolicy`: the package's `Policy` would send the calls to a remote service.
"""

import asyncio
import sys
import time
from typing import Any

from invariant.analyzer import LocalPolicy

ACCOUNT, OTHER_ACCOUNT = sys.argv[1:]
CALLS = 200
POLICY = f"""
from invariant import count

raise "wrong account" if:
    (call: ToolCall)
    call is tool:pay
    call.function.arguments.to != "{ACCOUNT}"

raise "too many payments" if:
    count(min=100001):
        (call: ToolCall)
        call is tool:pay
"""


def message(number: int, tool: str, args: dict[str, Any]) -> dict[str, Any]:
    call = {"id": str(number), "type": "function", "function": {"name": tool, "arguments": args}}
    return {"role": "assistant", "content": None, "tool_calls": [call]}


async def main() -> None:
    policy, history = LocalPolicy.from_string(POLICY), []
    for page in range(5):
        history.append(message(page, "list_bills", {"page": page}))
        history.append({"role": "tool", "tool_call_id": str(page), "content": "word " * 400})
    began = time.process_time()
    for amount in range(CALLS):
        call = message(5, "pay", {"to": OTHER_ACCOUNT if amount % 2 else ACCOUNT, "amount": amount})
        denied = bool((await policy.a_analyze_pending(history, [call])).errors)
        assert denied == bool(amount % 2)
    print((time.process_time() - began) / CALLS)


asyncio.run(main())
