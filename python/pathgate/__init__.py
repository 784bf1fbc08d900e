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
    TraceError,
    UntrustedRead,
    __version__,
    load,
    loads,
)

# The parts written in Python load when first used, so that the `pathgate` command starts quickly.
TYPE_CHECKING = False
if TYPE_CHECKING:
    from pathgate._http import ServiceError
    from pathgate.current import current_guard, using
    from pathgate.decorator import RefusedError, guarded
    from pathgate.executing import Execution, execute, execute_async
    from pathgate.protocol import AnyDecision, AnyGuard
    from pathgate.remote import connect
    from pathgate.replaying import assert_conforms, replay
else:
    _MODULES = {
        "_http": ["ServiceError"],
        "current": ["current_guard", "using"],
        "decorator": ["RefusedError", "guarded"],
        "executing": ["Execution", "execute", "execute_async"],
        "protocol": ["AnyDecision", "AnyGuard"],
        "remote": ["connect"],
        "replaying": ["assert_conforms", "replay"],
    }

    def __getattr__(name):
        for module, names in _MODULES.items():
            if name in names:
                globals()[name] = getattr(__import__(f"pathgate.{module}", fromlist=[name]), name)
                return globals()[name]
        raise AttributeError(f"module 'pathgate' has no attribute {name!r}")

    def __dir__():
        return __all__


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
