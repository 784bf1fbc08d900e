"""Hold each tool call of an agent against the task's legitimate path.

rules = pathgate.load("rules/")
guard = rules.start("refund-order", request=text, params={"order": "A1"})
decision = guard.check("refund", {"order": "A1", "amount": 12})
if decision:
    guard.record(decision, result=refund("A1", 12))
"""

from pathgate._native import (
    Decision,
    Guard,
    PathgateError,
    Rules,
    RulesError,
    StartError,
    StuckError,
    Summary,
    UntrustedRead,
    __version__,
    load,
    loads,
)
from pathgate.protocol import AnyDecision, AnyGuard

__all__ = [
    "AnyDecision",
    "AnyGuard",
    "Decision",
    "Guard",
    "PathgateError",
    "Rules",
    "RulesError",
    "StartError",
    "StuckError",
    "Summary",
    "UntrustedRead",
    "__version__",
    "load",
    "loads",
]
