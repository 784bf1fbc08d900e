"""Guards that live in the decision service (`pathgate serve`)."""

import json
import math
import os
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass, fields, replace
from datetime import datetime
from typing import Any, Literal, TypeVar, overload
from urllib.parse import quote

from pathgate._http import Endpoint, ServiceError
from pathgate._native import PathgateError, StartError, args_json, result_json

_T = TypeVar("_T", "RemoteDecision", "RemoteSummary")
_NOT_GIVEN: Any = object()
# Shorter than the time after which proxies cut a silent connection.
_POLL_SECONDS = 25.0
_RECONNECT_SECONDS = 0.2
# `args_json` gives this text, the cause and `>` for arguments that are not data.
_UNREADABLE = "<unreadable: "
# The service's limit. It hangs up on a body far past it, which would look like an outage.
_BODY_BYTES = 32 << 20
_TOO_LARGE = "it is too large for the decision service"


def connect(
    url: str,
    token: str | None = None,
    *,
    approver_token: str | None = None,
    wait: bool = False,
    timeout: float = 30.0,
) -> "Service":
    """Stand in for loaded rules, with the service at `url` deciding. Nothing is sent until a run starts.

    `token` is the host's, by default `$PATHGATE_TOKEN`. Give `approver_token` only to a program that
    puts asks to a person itself. With `wait`, `check` returns only when an ask is answered or expires.
    """
    token = token or os.environ.get("PATHGATE_TOKEN")
    if not token:
        raise PathgateError("give the host's token, or set PATHGATE_TOKEN")
    approver = Endpoint(url, approver_token, timeout) if approver_token else None
    return Service(Endpoint(url, token, timeout), approver, wait)


@dataclass(frozen=True)
class RemoteDecision:
    """The answer to one call. True only when the verdict is `allow`."""

    verdict: Literal["allow", "ask", "deny"]
    code: str
    may_run: bool
    reason: str
    message: str
    effect: Literal["read", "fetch", "write"]
    call: int
    """The call's place in the run, or -1 if the service gave no decision."""
    call_id: str
    open: bool
    expires_at: str | None = None
    """When the ask will be refused, while it waits for a person."""

    def __bool__(self) -> bool:
        return self.verdict == "allow"


@dataclass(frozen=True)
class RemoteSummary:
    """A run beside its reference. Without a reference, all but `status` are `None`."""

    status: Literal["no_reference", "deviates", "incomplete", "conforms"]
    same_sequence: bool | None
    covers_in_order: bool | None
    key_args_hit: bool | None
    extra_reads: int | None
    extra_writes: int | None
    missing_writes: int | None


@dataclass(frozen=True)
class _Outcome:
    decision: RemoteDecision
    key: Literal["result", "error"]
    encoded: str

    def body(self) -> bytes:
        return _body({"call": self.decision.call}, **{self.key: self.encoded})

    def stand_in(self) -> bytes:
        """As in a local guard, a result that cannot be held becomes a note, and replaces the one before."""
        note = {"<unreadable>": _TOO_LARGE} if self.key == "result" else _TOO_LARGE
        return _body({"call": self.decision.call, self.key: note})


class Service:
    """Starts runs in the service. Share it between threads and runs."""

    def __init__(self, host: Endpoint, approver: Endpoint | None, wait: bool) -> None:
        self._host = host
        self._approver = approver
        self._wait = wait

    def start(
        self,
        reference: str | None = None,
        *,
        request: str = "",
        params: Mapping[str, object] | None = None,
        level: Literal["exact", "sequence", "tools", "path", "writes"] = "path",
        mode: Literal["enforce", "observe"] = "enforce",
        name: str | None = None,
    ) -> "RemoteGuard":
        """Begin a run. If a run has this `name` and the same task, that one is resumed."""
        plain = {"reference": reference, "request": _text(request), "level": level, "mode": mode, "id": name}
        try:
            started = self._host.send("POST", "/v1/runs", _body(plain, params=args_json(params or {})))
        except ServiceError as error:
            if error.status in (400, 409):
                raise StartError(error.cause) from None
            raise
        return self.resume(started["id"])

    def resume(self, run_id: str) -> "RemoteGuard":
        """The guard of a run that another worker began."""
        return RemoteGuard(run_id, self._host, self._approver, self._wait)

    def close(self) -> None:
        """Close the idle connections."""
        for endpoint in filter(None, (self._host, self._approver)):
            endpoint.close()


class RemoteGuard:
    """Follows one run, like `Guard`. Its calls block, and are safe from many threads.

    When the service gives no answer, a method that returns a decision returns a denial with the code
    `internal`. The others raise `ServiceError`.
    """

    def __init__(self, run_id: str, host: Endpoint, approver: Endpoint | None, wait: bool) -> None:
        self.id = run_id
        self._path = f"/v1/runs/{quote(run_id, safe='')}"
        self._host = host
        self._approver = approver
        self._waits = wait
        self._undelivered: dict[int, _Outcome] = {}

    def check(self, tool: str, args: object, call_id: str | None = None) -> RemoteDecision:
        """Give a call its verdict and reserve its step, in one move."""
        # With an id, sending the check again cannot use a second step.
        call_id = call_id or os.urandom(12).hex()
        if (_text(tool), _text(call_id)) != (tool, call_id):
            # As in a local guard, such a name makes the call invalid.
            tool, call_id, args = _text(tool), os.urandom(12).hex(), "a name holds a lone surrogate"
        encoded = args_json(args)
        body = _body({"call_id": call_id, "tool": tool}, args=encoded)
        decision = _decide(call_id, lambda: self._send_check(body))
        if decision.code == "invalid_call" and encoded.startswith(f'"{_UNREADABLE}'):
            cause = encoded.removeprefix(f'"{_UNREADABLE}').removesuffix('>"')
            decision = replace(decision, reason=f"the call is invalid, as it cannot be read: {cause}")
        return self.wait(decision) if self._waits else decision

    def wait(self, decision: RemoteDecision, timeout: float | None = None) -> RemoteDecision:
        """Wait until a person answers an ask, or it expires. After `timeout` it is still an ask.

        The ask outlives a restart of the service, and so does the wait.
        """
        deadline = time.monotonic() + (math.inf if timeout is None else timeout)
        while decision.expires_at is not None:
            expires = datetime.fromisoformat(decision.expires_at.replace("Z", "+00:00")).timestamp()
            seconds = min(_POLL_SECONDS, max(0.0, deadline - time.monotonic()))
            try:
                decision = _build(RemoteDecision, self._look(decision, seconds))
            except ServiceError as error:
                if not error.may_pass or time.time() >= expires:
                    return _denial(decision.call_id, error)
                time.sleep(_RECONNECT_SECONDS)
            if time.monotonic() >= deadline:
                break
        return decision

    def approve(self, decision: RemoteDecision, *, by: str | None = None) -> RemoteDecision:
        """Answer an ask with yes. The host's token cannot, so without the approver's this is `wait`."""
        return self.wait(decision) if self._approver is None else self._answer(decision, True, by)

    def refuse(self, decision: RemoteDecision, *, by: str | None = None) -> RemoteDecision:
        """Answer an ask with no. The call must not run, even if someone else approved it first."""
        answered = self._answer(decision, False, by)
        if answered.verdict == "allow":
            return replace(decision, verdict="deny", may_run=False, expires_at=None)
        return answered

    @overload
    def record(self, decision: RemoteDecision, result: object) -> None: ...
    @overload
    def record(self, decision: RemoteDecision, *, error: object) -> None: ...
    def record(
        self, decision: RemoteDecision, result: object = _NOT_GIVEN, *, error: object = _NOT_GIVEN
    ) -> None:
        """Give a call its outcome. For a call that may not run, this only frees its id.

        If this raises `ServiceError`, the guard keeps the outcome, and checks no call until it is delivered.
        """
        if (result is _NOT_GIVEN) == (error is _NOT_GIVEN):
            raise TypeError("give either `result` or `error`")
        if not decision.open and not decision.may_run:
            return
        if error is _NOT_GIVEN:
            self._deliver(_Outcome(decision, "result", result_json(result)))
        else:
            self._deliver(_Outcome(decision, "error", json.dumps(_text(str(error)))))

    def add_request(self, text: str) -> None:
        """The user spoke again."""
        self._host.send("POST", f"{self._path}/request", _body({"text": _text(text)}))

    def open_call(self, call_id: str) -> RemoteDecision | None:
        """The decision on the call with this id, until its outcome is recorded."""
        try:
            decision = _build(RemoteDecision, self._host.send("GET", self._call_path(call_id)))
        except ServiceError as error:
            return None if error.status == 404 else _denial(call_id, error)
        return decision if decision.open else None

    def finish(self) -> RemoteSummary:
        """How the run so far compares with its reference. The guard stays usable."""
        self._catch_up()
        return _build(RemoteSummary, self._host.send("GET", self._path))

    def trace(self) -> dict[str, Any]:
        """The run as a native trace."""
        self._catch_up()
        return self._host.send("GET", f"{self._path}/trace")

    def _send_check(self, body: bytes) -> Mapping[str, Any]:
        # Else the call could be allowed on a result that a later read has replaced.
        self._catch_up()
        return self._host.send("POST", f"{self._path}/calls", body)

    def _catch_up(self) -> None:
        for outcome in self._undelivered.copy().values():
            self._deliver(outcome, was_tried=True)

    def _deliver(self, outcome: _Outcome, was_tried: bool = False) -> None:
        decision = outcome.decision
        was_tried = was_tried or decision.call in self._undelivered
        path, body = f"{self._call_path(decision.call_id)}/outcome", outcome.body()
        try:
            try:
                self._host.send("POST", path, body if len(body) <= _BODY_BYTES else outcome.stand_in())
            except ServiceError as failure:
                # A proxy in front of the service may have a lower limit.
                if failure.status != 413:
                    raise
                was_tried = True
                self._host.send("POST", path, outcome.stand_in())
        except ServiceError as failure:
            if failure.status != 409 and decision.may_run:
                self._undelivered[decision.call] = outcome
            # An earlier try got through, or the ask has expired meanwhile.
            if failure.status != 409 or (decision.may_run and not (was_tried or failure.was_repeated)):
                raise
        self._undelivered.pop(decision.call, None)

    def _call_path(self, call_id: str) -> str:
        return f"{self._path}/calls/{quote(call_id, safe='', errors='replace')}"

    def _look(self, decision: RemoteDecision, wait: float = 0.0) -> Mapping[str, Any]:
        path = f"{self._call_path(decision.call_id)}?call={decision.call}&wait={wait:.3f}"
        return self._host.send("GET", path, extra_seconds=wait)

    def _answer(self, decision: RemoteDecision, approve: bool, by: str | None) -> RemoteDecision:
        if decision.verdict != "ask":
            raise PathgateError(f"call {decision.call} is not waiting for an answer")
        path = self._call_path(decision.call_id)
        try:
            if self._approver is None:
                reply = self._host.send("DELETE", f"{path}?call={decision.call}")
            else:
                body = _body({"approve": approve, "by": by and _text(by), "call": decision.call})
                reply = self._approver.send("POST", f"{path}/approval", body)
            return _build(RemoteDecision, reply)
        except ServiceError as error:
            if error.status != 409:
                return _denial(decision.call_id, error)
        # It has expired, or someone was quicker.
        return _decide(decision.call_id, lambda: self._look(decision))


def _text(text: str) -> str:
    """Replaces lone surrogates, as a local guard does."""
    return text.encode(errors="surrogatepass").decode(errors="replace")


def _body(plain: Mapping[str, object], **encoded: str) -> bytes:
    """A JSON object. `encoded` values are JSON already, and keep their exact numbers and repeated keys."""
    values = {name: json.dumps(value) for name, value in plain.items()} | encoded
    return ("{" + ",".join(f'"{name}":{value}' for name, value in values.items()) + "}").encode()


def _build(kind: type[_T], reply: Mapping[str, Any]) -> _T:
    try:
        return kind(**{field.name: reply[field.name] for field in fields(kind) if field.name in reply})
    except TypeError:
        raise ServiceError("the reply is not pathgate's") from None


def _decide(call_id: str, send: Callable[[], Mapping[str, Any]]) -> RemoteDecision:
    try:
        return _build(RemoteDecision, send())
    except ServiceError as error:
        return _denial(call_id, error)


def _denial(call_id: str, error: ServiceError) -> RemoteDecision:
    message = "This call was not run, because it could not be checked. Tell the user."
    return RemoteDecision("deny", "internal", False, str(error), message, "write", -1, call_id, open=False)
