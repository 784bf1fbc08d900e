"""Times tool calls through `pathgate proxy`, with its log on, interleaved with the same calls made directly.

Needs the `mcp` package, and `npm install` in tests/proxy.
"""

import asyncio
import json
import os
import statistics
import subprocess
import tempfile
import time
from collections.abc import Awaitable, Callable
from pathlib import Path
from typing import Any

import mcp

REPOSITORY = Path(__file__).parent.parent
PATHGATE = os.environ.get("PATHGATE_BIN", str(REPOSITORY / "target/release/pathgate"))
PROGRAMS = REPOSITORY / "tests/proxy/node_modules/.bin"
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


async def compare(what: str, rounds: int, proxied: Call, direct: Call) -> None:
    times: dict[Call, list[float]] = {proxied: [], direct: []}
    for number in range(rounds):
        for call in (proxied, direct) if number % 2 else (direct, proxied):
            start = time.perf_counter()
            await call()
            times[call].append(time.perf_counter() - start)
    ours, theirs = (statistics.median(times[call][rounds // 5 :]) * 1000 for call in (proxied, direct))
    print(f"| {what} | {ours:.3f} ms | {theirs:.3f} ms | {ours / theirs:.2f} |", flush=True)


def by_sdk(client: mcp.Client, tool: str, arguments: dict[str, str]) -> Call:
    async def call() -> None:
        assert not (await client.call_tool(tool, arguments)).is_error

    return call


def by_wire(wire: Wire, tool: str, arguments: dict[str, str]) -> Call:
    async def call() -> None:
        wire.request("tools/call", {"name": tool, "arguments": arguments})

    return call


async def measure(folder: Path, server: list[str], cases: list[tuple[str, int, str, dict[str, str]]]) -> None:
    server = [str(PROGRAMS / "node"), str(PROGRAMS / server[0]), *server[1:]]
    flags = ["--reference", "work", "--store", str(folder / "log.db")]
    commands = [PATHGATE, "proxy", str(folder / "rules.yaml"), *flags, "--", *server], server
    # Two `cat`s show what any process in between costs, with no work done.
    relayed = ["sh", "-c", 'cat | "$@" | cat', "relay", *server]
    ours, theirs, floor = (
        mcp.Client(mcp.StdioServerParameters(command=it[0], args=it[1:])) for it in (*commands, relayed)
    )
    async with ours, theirs, floor:
        what, rounds, tool, arguments = cases[0]
        through_cat = f"{what}, Python client, with `cat` in the proxy's place"
        await compare(through_cat, rounds, by_sdk(floor, tool, arguments), by_sdk(theirs, tool, arguments))
        for what, rounds, tool, arguments in cases:
            await compare(
                f"{what}, Python client",
                rounds,
                by_sdk(ours, tool, arguments),
                by_sdk(theirs, tool, arguments),
            )
    wires = [Wire(command) for command in commands]
    for what, rounds, tool, arguments in cases:
        await compare(
            f"{what}, raw stdio",
            rounds,
            by_wire(wires[0], tool, arguments),
            by_wire(wires[1], tool, arguments),
        )
    for wire in wires:
        wire.process.communicate()


async def main(folder: Path) -> None:
    (folder / "rules.yaml").write_text(RULES)
    line = 'A line of a note, with "quotes" and fifty bytes.\n'
    (folder / "small").write_text(line * 20)
    # The server sends a file twice: as text, and as structured content.
    (folder / "large").write_text(line * 100_000)
    print("| what (median round trip) | pathgate | direct | ratio |\n| --- | --- | --- | --- |")
    await measure(folder, ["mcp-server-everything"], [("read: echo", 3000, "echo", {"message": "hello"})])
    cases = [
        ("read: a 1 kB file", 2000, "read_text_file", {"path": str(folder / "small")}),
        ("write: a small file", 500, "write_file", {"path": str(folder / "a.out"), "content": "hello"}),
        ("read: a 10 MB result", 10, "read_text_file", {"path": str(folder / "large")}),
    ]
    await measure(folder, ["mcp-server-filesystem", str(folder)], cases)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as made:
        asyncio.run(main(Path(made).resolve()))
