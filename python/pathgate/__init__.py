"""Hold each tool call of an agent against the task's legitimate path.

rules = pathgate.load("rules/")
guard = rules.start("refund-order", request=text, params={"order": "A1"})
decision = guard.check("refund", {"order": "A1", "amount": 12})
if decision:
    guard.record(decision, result=refund("A1", 12))
"""

from pathgate._http import ServiceError
from pathgate._native import (
    Decision,
    Guard,
    PathgateError,
    Rules,
    RulesError,
    StartError,
    StuckError,
    Summary,
    TraceError,
    UntrustedRead,
    __version__,
    load,
    loads,
)
from pathgate.current import current_guard, using
from pathgate.decorator import RefusedError, guarded
from pathgate.executing import Execution, execute, execute_async
from pathgate.protocol import AnyDecision, AnyGuard
from pathgate.remote import connect
from pathgate.replaying import assert_conforms, replay

__all__ = [
    "AnyDecision",
    "AnyGuard",
    "Decision",
    "Execution",
    "Guard",
    "PathgateError",
    "RefusedError",
    "Rules",
    "RulesError",
    "ServiceError",
    "StartError",
    "StuckError",
    "Summary",
    "TraceError",
    "UntrustedRead",
    "__version__",
    "assert_conforms",
    "connect",
    "current_guard",
    "execute",
    "execute_async",
    "guarded",
    "load",
    "loads",
    "replay",
    "using",
]
