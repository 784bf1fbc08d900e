"""One tool call's way through a guard: what all adapters share."""

import asyncio
from collections.abc import Callable
from typing import ParamSpec, TypeVar
from weakref import WeakKeyDictionary

from pathgate._native import Guard
from pathgate.protocol import AnyGuard

_P = ParamSpec("_P")
_T = TypeVar("_T")
_VETO = "The call was not run: the user refused it."

# A guard gives an open id the same answer again, which lets a paused call resume. A second call that
# comes under the id of a running one must not share that answer, or one step would run twice.
_running: WeakKeyDictionary[AnyGuard, dict[str, object]] = WeakKeyDictionary()


class Gate:
    """Checks a call when it is made. End it with `turn_away`, `succeed`, `fail` or `pause`.

    A call that is cancelled ends with none of them: its outcome is unknown, and it keeps its step.
    """

    def __init__(self, guard: AnyGuard, tool: str, args: object, call_id: str | None = None) -> None:
        self.guard = guard
        self._vetoed = False
        self._call_id = call_id if call_id and self._claim(call_id) else None
        self.decision = guard.check(tool, args, self._call_id)
        if self.decision.code == "invalid_call" and self._close_stale_ask():
            self.decision = guard.check(tool, args, self._call_id)

    @property
    def asks(self) -> bool:
        """Whether the call waits for a person. It never does when the guard only observes."""
        return self.decision.verdict == "ask" and not self.decision.may_run

    @property
    def approved(self) -> bool:
        """Whether the call asked, and has had a yes: perhaps elsewhere, such as on the service's page."""
        return self.decision.verdict == "allow" and self.decision.code not in ("on_path", "extra_read")

    @property
    def may_run(self) -> bool:
        return self.decision.may_run and not self._vetoed

    def answer(self, approved: bool) -> None:
        """Pass on a person's answer. A no holds even after another's yes."""
        if self.asks:
            self.decision = (self.guard.approve if approved else self.guard.refuse)(self.decision)
        elif not approved:
            self._vetoed = True
            self.guard.record(self.decision, error=_VETO)

    def turn_away(self) -> str:
        """Close a call that may not run, and give the message for the model."""
        if self.asks:
            self.answer(False)
        self.pause()
        return _VETO if self._vetoed else self.decision.message

    def succeed(self, result: object) -> None:
        self.guard.record(self.decision, result)
        self.pause()

    def fail(self, error: object) -> None:
        self.guard.record(self.decision, error=error)
        self.pause()

    def pause(self) -> None:
        """Let the framework bring this call again, under the same id."""
        if self._call_id:
            _running[self.guard].pop(self._call_id, None)

    def _claim(self, call_id: str) -> bool:
        claim = object()
        return _running.setdefault(self.guard, {}).setdefault(call_id, claim) is claim

    def _close_stale_ask(self) -> bool:
        """Some frameworks do not tell an adapter of a person's no, so the id may still be open."""
        earlier = self.guard.open_call(self._call_id) if self._call_id else None
        if earlier is None or earlier.verdict != "ask" or earlier.may_run:
            return False
        self.guard.refuse(earlier)
        return True


async def off_loop(guard: AnyGuard, work: Callable[_P, _T], /, *args: _P.args, **kwargs: _P.kwargs) -> _T:
    """Do `work` on `guard` without blocking the event loop on a network."""
    if isinstance(guard, Guard):
        return work(*args, **kwargs)
    return await asyncio.to_thread(work, *args, **kwargs)
