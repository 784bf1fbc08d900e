"""Durable decisions over HTTP beside `/healthz`, with 64 connections on loopback. Needs `wrk`, on Linux."""

import json
import os
import re
import socket
import subprocess
import tempfile
import urllib.request
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

REPOSITORY = Path(__file__).parent.parent
PATHGATE = os.environ.get("PATHGATE_BIN", str(REPOSITORY / "target/release/pathgate"))
CONNECTIONS = 64
SECONDS = 4
OPEN_RUNS = 100_000
TOKEN = "benchmark"
RULES = """
pathgate: 1
tools:
  pay: {effect: write, args: {to: key, amount: {type: number}, note: text}}
references:
  pay:
    steps:
      - {call: pay, times: {min: 1, max: 1000000}, repeat: true, args: {to: ann, amount: {max: 100}}}
"""
# Each check is a new write, allowed and logged. The requests are made in advance, so that wrk does little.
CHECK = '{"tool": "pay", "args": {"to": "ann", "amount": 12.5, "note": "%s"}}'
LUA = """
local requests, sent = {{}}, 0
function init()
  wrk.headers.Authorization = "Bearer {token}"
  for i = 1, {count} do requests[i] = wrk.format({request}) end
end
function request()
  sent = sent + 1
  return requests[sent % {count} + 1]
end
function done(summary, latency)
  local errors = summary.errors
  print(string.format("RESULT %d %d %d %d %d", summary.requests, summary.duration, latency:percentile(50),
    latency:percentile(99), errors.status + errors.connect + errors.read + errors.write + errors.timeout))
end
"""


@dataclass
class Load:
    requests: int
    rate: float
    p50_ms: float
    p99_ms: float

    def __str__(self) -> str:
        return f"{self.rate:,.0f}/s, p50 {self.p50_ms:.1f} ms, p99 {self.p99_ms:.1f} ms"


@dataclass
class Service:
    url: str
    pid: int
    folder: Path

    def load(self, request: str, count: int = 1, seconds: int = SECONDS) -> Load:
        """`request` is the Lua arguments of `wrk.format` for the `i`th of `count` requests."""
        script = self.folder / "load.lua"
        script.write_text(LUA.format(token=TOKEN, count=count, request=request))
        command = ["wrk", "-t1", f"-c{CONNECTIONS}", f"-d{seconds}", "--timeout=20", f"-s{script}", self.url]
        report = subprocess.run(command, capture_output=True, text=True, check=True).stdout
        requests, micros, p50, p99, errors = map(int, report.partition("RESULT")[2].split())
        assert errors == 0, report
        return Load(requests, requests / micros * 1e6, p50 / 1000, p99 / 1000)

    def start_runs(self, prefix: str, count: int) -> None:
        """They are named `prefix1` and on. Starting one again only resumes it."""
        body = json.dumps({"reference": "pay", "request": "Pay Ann what I owe her.", "id": f"{prefix}%d"})
        # wrk skips a script's first requests and drops those under way at the end, so the rounds overlap.
        first = -CONNECTIONS
        while first < count:
            request = f'"POST", "/v1/runs", nil, string.format([[{body}]], {first} + i)'
            first += max(self.load(request, count - first, seconds=1).requests - 2 * CONNECTIONS, 0)

    def check(self, prefix: str, runs: int, note: str = "rent", seconds: int = SECONDS) -> Load:
        """Goes round the runs in a scattered order."""
        path = f'"/v1/runs/{prefix}" .. (i * 7919 % {runs} + 1) .. "/calls"'
        before = self.allowed()
        load = self.load(f'"POST", {path}, nil, [[{CHECK % note}]]', runs, seconds)
        assert self.allowed() - before >= load.requests
        return load

    def allowed(self) -> int:
        request = urllib.request.Request(f"{self.url}/metrics", headers={"Authorization": f"Bearer {TOKEN}"})
        with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(request) as response:
            return int(re.findall(r'code="on_path"} (\d+)', response.read().decode())[0])

    def peak_megabytes(self) -> float:
        return int(re.findall(r"VmHWM:\s*(\d+)", Path(f"/proc/{self.pid}/status").read_text())[0]) / 1000


@contextmanager
def serving(store: str | None = None) -> Iterator[Service]:
    # Not the usual temporary folder, which may be in memory, where a sync costs nothing.
    with tempfile.TemporaryDirectory(dir="/var/tmp") as name:
        folder = Path(name)
        (folder / "rules.yaml").write_text(RULES)
        command = [
            PATHGATE,
            "serve",
            f"{folder}/rules.yaml",
            "--listen=127.0.0.1:0",
            f"--store={store or folder / 'log.db'}",
        ]
        tokens = {"PATHGATE_TOKEN": TOKEN, "PATHGATE_APPROVER_TOKEN": "unused"}
        with subprocess.Popen(
            command, env=tokens, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True
        ) as process:
            try:
                assert process.stdout
                yield Service(process.stdout.readline().split()[-1], process.pid, folder)
            finally:
                process.terminate()


@contextmanager
def postgres() -> Iterator[str]:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    command = [str(REPOSITORY / "scripts/scratch-postgres"), str(port)]
    environment = os.environ | {"TMPDIR": "/var/tmp"}
    with subprocess.Popen(command, env=environment, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as script:
        assert script.stdout and script.stdout.readline(), "PostgreSQL did not start"
        yield f"postgres://postgres@127.0.0.1:{port}/postgres"


def row(what: str, load: Load, health: Load) -> None:
    print(f"| {what} | {load} | /healthz: {health} | {load.rate / health.rate:.2f} of the rate |", flush=True)


def decisions(name: str, service: Service) -> Load:
    health = service.load('"GET", "/healthz"')
    service.start_runs("few", CONNECTIONS)
    row(f"Durable decisions, {name}, {CONNECTIONS} runs", service.check("few", CONNECTIONS), health)
    service.start_runs("one", 1)
    row(f"Durable decisions, {name}, one run", service.check("one", 1), health)
    return health


def main() -> None:
    print("| what | pathgate | peer | ratio |\n| --- | --- | --- | --- |")
    with serving() as service:
        health = decisions("SQLite", service)
        large = service.check("few", CONNECTIONS, note="rent " * 20_000, seconds=2)
        row("Durable decisions, SQLite, 100 kB of arguments", large, health)
    with serving() as service:
        service.start_runs("first", OPEN_RUNS)
        row(f"Durable decisions, SQLite, {OPEN_RUNS:,} open runs", service.check("first", OPEN_RUNS), health)
        first = service.peak_megabytes()
        service.start_runs("second", OPEN_RUNS)
        service.check("second", OPEN_RUNS)
        second = service.peak_megabytes()
        print(
            f"| Peak memory, {OPEN_RUNS:,} open runs | {first:.0f} MB "
            f"| with twice as many: {second:.0f} MB | {first / second:.2f} |"
        )
    with postgres() as url, serving(url) as service:
        decisions("PostgreSQL", service)


if __name__ == "__main__":
    main()
