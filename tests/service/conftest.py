"""Real services and a real PostgreSQL, all on loopback."""

import http.client
import json
import os
import shutil
import socket
import subprocess
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pytest


@dataclass
class Reply:
    status: int
    headers: http.client.HTTPMessage
    text: str

    def __getitem__(self, key: str) -> Any:
        return json.loads(self.text)[key]


class Service:
    HOST = "host-token"
    APPROVER = "approver-token"

    def __init__(self, command: list[Any], environment: dict[str, str], log: Path) -> None:
        self.log = log
        with log.open("w") as stderr:
            self.process = subprocess.Popen(
                command, env=environment, stdout=subprocess.PIPE, stderr=stderr, text=True
            )
        self.greeting = "".join(self.process.stdout.readline() for _ in range(5))
        assert self.greeting, log.read_text()
        self.url = self.greeting.split()[2]
        self.port = int(self.url.rpartition(":")[2])

    def send(
        self, method: str, path: str, body: Any = None, token: str | None = HOST, **headers: str
    ) -> Reply:
        headers = {name.replace("_", "-"): value for name, value in headers.items()}
        if token:
            headers.setdefault("Authorization", f"Bearer {token}")
        connection = http.client.HTTPConnection("127.0.0.1", self.port, timeout=60)
        try:
            connection.request(method, path, json.dumps(body) if isinstance(body, dict) else body, headers)
            response = connection.getresponse()
            return Reply(response.status, response.headers, response.read().decode())
        finally:
            connection.close()

    def start(self, reference: str = "pay-ann", **fields: Any) -> str:
        """Gives the run's path."""
        params = {"amount": 5} if reference == "pay-ann" else {}
        reply = self.send(
            "POST", "/v1/runs", {"reference": reference, "request": "Pay.", "params": params} | fields
        )
        assert reply.status == 200, reply.text
        return f"/v1/runs/{reply['id']}"

    def check(self, run: str, call_id: str | None, tool: str, **args: Any) -> Reply:
        return self.send("POST", f"{run}/calls", {"call_id": call_id, "tool": tool, "args": args})

    def answer(self, run: str, call_id: str, approve: bool, **fields: Any) -> Reply:
        return self.send(
            "POST", f"{run}/calls/{call_id}/approval", {"approve": approve} | fields, self.APPROVER
        )

    def until(self, path: str, holds: Callable[[Reply], bool]) -> None:
        deadline = time.monotonic() + 60
        while not holds(reply := self.send("GET", path)):
            assert time.monotonic() < deadline, reply.text
            time.sleep(0.05)

    def kill(self) -> None:
        self.process.kill()
        self.process.communicate()


@pytest.fixture
def rules(tmp_path: Path) -> Path:
    return Path(shutil.copy(Path(__file__).with_name("rules.yaml"), tmp_path))


@pytest.fixture
def environment(tmp_path: Path) -> dict[str, str]:
    inherited = {name: value for name, value in os.environ.items() if not name.startswith("PATHGATE_")}
    tokens = {"PATHGATE_TOKEN": Service.HOST, "PATHGATE_APPROVER_TOKEN": Service.APPROVER}
    return inherited | tokens | {"XDG_STATE_HOME": str(tmp_path / "state")}


@pytest.fixture
def command(
    pathgate_bin: Path, environment: dict[str, str]
) -> Callable[..., subprocess.CompletedProcess[str]]:
    return lambda *args: subprocess.run(
        [pathgate_bin, *args], env=environment, capture_output=True, text=True, timeout=120
    )


@pytest.fixture
def serve(
    pathgate_bin: Path, rules: Path, environment: dict[str, str], tmp_path: Path
) -> Iterator[Callable[..., Service]]:
    started: list[Service] = []

    def start(*options: Any, rules: Path = rules, port: int = 0) -> Service:
        command = [pathgate_bin, "serve", rules, "--listen", f"127.0.0.1:{port}", *options]
        started.append(Service(command, environment, tmp_path / f"service-{len(started)}.log"))
        return started[-1]

    yield start
    for service in started:
        if not service.process.stdout.closed:
            service.kill()


@pytest.fixture
def service(serve: Callable[..., Service]) -> Service:
    return serve()


class Postgres:
    def __init__(self, script: subprocess.Popen[str], port: int) -> None:
        self._script = script
        self.url = f"postgres://postgres@127.0.0.1:{port}/postgres"

    def do(self, command: str) -> None:
        """`crash` or `start`."""
        print(command, file=self._script.stdin, flush=True)
        assert self._script.stdout.readline() == "done\n"


@pytest.fixture
def postgres(repository: Path) -> Iterator[Postgres]:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    command = [repository / "scripts/scratch-postgres", str(port)]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as script:
        if not script.stdout.readline():
            assert script.wait() == 3
            pytest.skip("PostgreSQL is not installed")
        yield Postgres(script, port)
