"""Times tool calls through `pathgate proxy`, with its log on, interleaved with the same calls made directly.

Needs the `mcp` package, and `npm install` in tests/proxy. Arguments pick the rows that hold them all.

Two processes of one server differ in speed, and the scheduler keeps a process on a core for seconds. So each
row starts several fresh pairs, whose two servers get the same calls, and shows the pair of the median ratio.
"""

import asyncio
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import AbstractAsyncContextManager, asynccontextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import mcp

REPOSITORY = Path(__file__).parent.parent
PATHGATE = os.environ.get("PATHGATE_BIN", str(REPOSITORY / "target/release/pathgate"))
PROGRAMS = REPOSITORY / "tests/proxy/node_modules/.bin"
PAIRS = 5
RULES = """
pathgate: 1
tools:
  echo: {effect: read}
  read_text_file: {effect: read}
  write_file: {effect: write, args: {path: key, content: text}}
references:
  work:
    steps:
      - {call: write_file, times: 1000000, repeat: true, args: {path: {glob: "/**/*.out"}}}
"""

Call = Callable[[], Awaitable[None]]


@dataclass
class Case:
    what: str
    rounds: int
    server: list[str]
    tool: str
    arguments: dict[str, str]


Client = Callable[[list[str], Case], AbstractAsyncContextManager[Call]]


class Wire:
    """Bare JSON lines, which shows the proxy's cost with no SDK around it."""

    def __init__(self, command: list[str]) -> None:
        pipe = subprocess.PIPE
        self.process = subprocess.Popen(command, stdin=pipe, stdout=pipe, stderr=subprocess.DEVNULL)
        about = {"name": "benchmark", "version": "1"}
        self.request("initialize", {"protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": about})

    def request(self, method: str, params: dict[str, Any]) -> None:
        assert self.process.stdin and self.process.stdout
        message = {"jsonrpc": "2.0", "id": 1, "method": method, "params": params}
        self.process.stdin.write(json.dumps(message).encode() + b"\n")
        self.process.stdin.flush()
        while "id" not in (reply := json.loads(self.process.stdout.readline())):
            pass
        assert not reply["result"].get("isError"), reply


@asynccontextmanager
async def by_sdk(command: list[str], case: Case) -> AsyncIterator[Call]:
    async with mcp.Client(mcp.StdioServerParameters(command=command[0], args=command[1:])) as client:

        async def call() -> None:
            assert not (await client.call_tool(case.tool, case.arguments)).is_error

        yield call


@asynccontextmanager
async def by_wire(command: list[str], case: Case) -> AsyncIterator[Call]:
    wire = Wire(command)

    async def call() -> None:
        wire.request("tools/call", {"name": case.tool, "arguments": case.arguments})

    yield call
    wire.process.communicate()


async def medians(rounds: int, proxied: Call, direct: Call) -> tuple[float, float]:
    """In milliseconds. The first fifth of the rounds warms the servers up."""
    times: dict[Call, list[float]] = {proxied: [], direct: []}
    for number in range(rounds):
        for call in (proxied, direct) if number % 2 else (direct, proxied):
            start = time.perf_counter()
            await call()
            times[call].append(time.perf_counter() - start)
    ours, theirs = (statistics.median(times[call][rounds // 5 :]) * 1000 for call in (proxied, direct))
    return ours, theirs


async def row(how: str, client: Client, between: list[str], case: Case) -> None:
    what = f"{case.what}, {how}"
    if not all(word in what for word in sys.argv[1:]):
        return
    pairs = []
    for _ in range(PAIRS):
        async with client(between + case.server, case) as proxied, client(case.server, case) as direct:
            ours, theirs = await medians(case.rounds, proxied, direct)
        pairs.append((ours / theirs, ours, theirs))
    pairs.sort()
    ratio, ours, theirs = pairs[PAIRS // 2]
    spread = f"{pairs[0][0]:.2f} to {pairs[-1][0]:.2f}"
    print(f"| {what} | {ours:.3f} ms | {theirs:.3f} ms | {ratio:.2f} ({spread}) |", flush=True)


async def main(folder: Path) -> None:
    (folder / "rules.yaml").write_text(RULES)
    line = 'A line of a note, with "quotes" and fifty bytes.\n'
    (folder / "small").write_text(line * 20)
    (folder / "medium").write_text(line * 200)
    # The server sends a file twice: as text, and as structured content.
    (folder / "large").write_text(line * 100_000)
    everything = [str(PROGRAMS / "node"), str(PROGRAMS / "mcp-server-everything")]
    files = [str(PROGRAMS / "node"), str(PROGRAMS / "mcp-server-filesystem"), str(folder)]
    cases = [
        Case("read: echo", 3000, everything, "echo", {"message": "hello"}),
        Case("read: a 1 kB file", 2000, files, "read_text_file", {"path": str(folder / "small")}),
        Case("read: a 10 kB file", 2000, files, "read_text_file", {"path": str(folder / "medium")}),
        Case(
            "write: a small file",
            500,
            files,
            "write_file",
            {"path": str(folder / "a.out"), "content": "hello"},
        ),
        Case("read: a 10 MB result", 10, files, "read_text_file", {"path": str(folder / "large")}),
    ]
    flags = ["--reference", "work", "--store", str(folder / "log.db")]
    proxy = [PATHGATE, "proxy", str(folder / "rules.yaml"), *flags, "--"]
    # Two `cat`s show what any process in between costs, with no work done.
    relay = ["sh", "-c", 'cat | "$@" | cat', "relay"]
    print("| what (median round trip) | pathgate | direct | ratio |\n| --- | --- | --- | --- |")
    for case in cases[:3]:
        await row("Python client, with `cat` in the proxy's place", by_sdk, relay, case)
    for how, client in (("Python client", by_sdk), ("raw stdio", by_wire)):
        for case in cases:
            await row(how, client, proxy, case)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as made:
        asyncio.run(main(Path(made).resolve()))
