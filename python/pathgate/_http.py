"""JSON over kept-alive connections, for `pathgate.remote`. Every request that it sends is safe to repeat."""

import json
import os
import time
from collections import deque
from typing import TYPE_CHECKING, Any
from urllib.parse import urlsplit

from pathgate._native import PathgateError

if TYPE_CHECKING:
    from http.client import HTTPConnection

# Seconds before each try. The second comes at once: a kept connection may have been closed while idle.
_PAUSES = (0.0, 0.0, 0.2, 1.0)
_PASSING_STATUSES = (429, 502, 503, 504)


class ServiceError(PathgateError):
    """The service could not be reached, or refused the request. `status` is the HTTP status, if any."""

    def __init__(self, cause: str, status: int | None = None, was_repeated: bool = False) -> None:
        super().__init__(
            f"the decision service {f'answered {status}' if status else 'gave no answer'}: {cause}"
        )
        self.cause = cause
        self.status = status
        self.was_repeated = was_repeated

    @property
    def may_pass(self) -> bool:
        """Whether the same request could succeed later."""
        return self.status is None or self.status in _PASSING_STATUSES


class Endpoint:
    """The service, as seen with one token. It follows no redirect, so the token goes nowhere else."""

    def __init__(self, url: str, token: str, timeout: float) -> None:
        self._idle: deque[HTTPConnection] = deque()
        self._process = os.getpid()
        self._url = urlsplit(url)
        if self._url.scheme not in ("http", "https") or not self._url.hostname or self._url.username:
            raise PathgateError("the service's URL must look like `http://HOST:PORT` or `https://HOST/PATH`")
        self._headers = {"Authorization": f"Bearer {token.strip()}", "Content-Type": "application/json"}
        self._timeout = timeout

    def send(
        self, method: str, path: str, body: bytes | None = None, extra_seconds: float = 0.0
    ) -> dict[str, Any]:
        # Imported here, because it takes longer to load than all the rest of the package.
        from http.client import HTTPException

        deadline = time.monotonic() + self._timeout + extra_seconds
        error = ServiceError("timed out")
        for earlier_tries, pause in enumerate(_PAUSES):
            seconds = deadline - time.monotonic() - pause
            if seconds <= 0:
                break
            if pause:
                time.sleep(pause)
            try:
                status, reply = self._exchange(method, path, body, seconds)
            except (OSError, HTTPException) as failure:
                self.close()
                error = ServiceError(str(failure) or type(failure).__name__)
                continue
            if status == 200 and reply is not None:
                return reply
            error = ServiceError(
                (reply or {}).get("error", "the reply is not pathgate's"), status, earlier_tries > 0
            )
            if not error.may_pass:
                break
        raise error

    def close(self) -> None:
        while connection := self._take_idle():
            connection.close()

    def __del__(self) -> None:
        self.close()

    def _exchange(
        self, method: str, path: str, body: bytes | None, seconds: float
    ) -> tuple[int, dict[str, Any] | None]:
        if self._process != os.getpid():
            # After a fork, the parent still reads from these connections.
            self.close()
            self._process = os.getpid()
        connection = self._take_idle() or self._connect()
        try:
            connection.timeout = seconds
            if connection.sock:
                connection.sock.settimeout(seconds)
            connection.request(method, self._url.path.rstrip("/") + path, body, self._headers)
            response = connection.getresponse()
            content = response.read()
        except BaseException:
            connection.close()
            raise
        self._idle.append(connection)
        try:
            reply = json.loads(content)
        except ValueError:
            reply = None
        return response.status, reply if isinstance(reply, dict) else None

    def _take_idle(self) -> "HTTPConnection | None":
        try:
            return self._idle.pop()
        except IndexError:
            return None

    def _connect(self) -> "HTTPConnection":
        from http.client import HTTPConnection, HTTPSConnection

        return (HTTPSConnection if self._url.scheme == "https" else HTTPConnection)(self._url.netloc)
