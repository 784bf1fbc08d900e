"""Proxies to test against, a bare JSON-RPC client, and the real servers."""

import json
import os
import queue
import re
import shutil
import subprocess
import sys
import threading
import time
from pathlib import Path

import pytest

HERE = Path(__file__).parent
PATIENCE = 30


class Wire:
    """A client that sends exactly the bytes that a test asks for."""

    def __init__(self, command, era, can_ask):
        self.process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0)
        self.era, self.last_id = era, 0
        self.capabilities = {"elicitation": {}} if can_ask else {}
        self.messages = queue.Queue()
        threading.Thread(target=self.pump, daemon=True).start()

    def pump(self):
        with open(self.process.stdout.fileno(), "rb", closefd=False) as lines:
            for line in lines:
                if line.endswith(b"\n"):
                    self.messages.put(json.loads(line))
        self.messages.put(None)

    def greet(self):
        if self.era == "handshake":
            about = {"name": "wire", "version": "1"}
            hello = {"protocolVersion": "2025-11-25", "capabilities": self.capabilities, "clientInfo": about}
            self.hello = self.request("initialize", **hello)
            self.write(method="notifications/initialized")
        return self

    def write_bytes(self, data):
        view = memoryview(data)
        while view:
            view = view[self.process.stdin.write(view) :]

    def write(self, **fields):
        self.write_bytes(json.dumps({"jsonrpc": "2.0", **fields}).encode() + b"\n")

    def read(self):
        return self.messages.get(timeout=PATIENCE)

    def send(self, method, meta=None, **params):
        meta = dict(meta or {})
        if self.era == "stateless":
            meta["io.modelcontextprotocol/protocolVersion"] = "2026-07-28"
            meta["io.modelcontextprotocol/clientCapabilities"] = self.capabilities
        self.last_id += 1
        self.write(id=self.last_id, method=method, params=params | ({"_meta": meta} if meta else {}))
        return self.last_id

    def request(self, method, meta=None, **params):
        self.send(method, meta, **params)
        return self.read()

    def call(self, tool, meta=None, **arguments):
        return self.request("tools/call", meta, name=tool, arguments=arguments)["result"]

    def code(self, tool, meta=None, **arguments):
        """The code of a refusal, or "ran"."""
        result = self.call(tool, meta, **arguments)
        if "pathgate/decision" in result.get("_meta", {}):
            assert result["isError"]
            return result["_meta"]["pathgate/decision"]["code"]
        assert not result.get("isError"), result
        return "ran"

    def answering(self, answer, method, **params):
        """Makes a request that is met with a question. Gives the question and the final reply."""
        first = self.request(method, **params)
        if self.era == "handshake":
            self.write(id=first["id"], result=answer)
            return first["params"]["message"], self.read()
        [(key, asked)] = first["result"]["inputRequests"].items()
        state = first["result"]["requestState"]
        return asked["params"]["message"], self.request(
            method, **params, requestState=state, inputResponses={key: answer}
        )

    def close(self):
        self.process.stdin.close()
        return self.process.wait(PATIENCE)


class Rig:
    """One test's event log, scripted server and processes."""

    rules = HERE / "rules.yaml"

    def __init__(self, binary, folder):
        self.binary, self.folder, self.processes = str(binary), folder, []
        self.store, self.journal = folder / "log.db", folder / "journal"
        self.journal.touch()

    def scripted(self, journal=None):
        return [sys.executable, "-I", "-S", str(HERE / "scripted_server.py"), str(journal or self.journal)]

    def command(self, *flags, rules=None, server=None):
        """`server` is a command, or a mapping as in `mcpServers`."""
        where = (
            ["--servers", self.servers_file(server)]
            if isinstance(server, dict)
            else ["--", *(server or self.scripted())]
        )
        return [
            str(word)
            for word in (self.binary, "proxy", rules or self.rules, "--store", self.store, *flags, *where)
        ]

    def servers_file(self, servers):
        entries = {
            name: it if isinstance(it, dict) else {"command": it[0], "args": it[1:]}
            for name, it in servers.items()
        }
        return self.write("servers.json", json.dumps({"mcpServers": entries}))

    def write(self, name, text):
        (self.folder / name).write_text(text)
        return self.folder / name

    def wire(self, *flags, era="handshake", can_ask=False, greet=True, **where):
        wire = Wire(self.command(*flags, **where), era, can_ask)
        self.processes.append(wire.process)
        return wire.greet() if greet else wire

    def serve(self, command, **options):
        """Starts something that prints its URL."""
        log = self.folder / f"stderr-{len(self.processes)}"
        with log.open("w") as errors:
            process = subprocess.Popen(command, stderr=errors, stdin=subprocess.DEVNULL, **options)
        self.processes.append(process)
        self.wait_until(lambda: "/mcp" in log.read_text() or process.poll() is not None)
        found = re.search(r"http://\S+/mcp", log.read_text())
        assert found, log.read_text()
        return found[0]

    def listen(self, *flags, env=None, **where):
        return self.serve(self.command("--listen", "0", *flags, **where), env=os.environ | (env or {}))

    def run(self, *words, **options):
        words = [self.binary, *map(str, words)]
        env = os.environ | {"PATHGATE_STORE": str(self.store)}
        options = {"input": "", "env": env, "timeout": PATIENCE} | options
        return subprocess.run(words, capture_output=True, text=True, **options)

    def received(self, journal=None):
        return [json.loads(line) for line in (journal or self.journal).read_text().splitlines()]

    def calls(self, tool="pay", journal=None):
        """The arguments of each call that reached the scripted server."""
        calls = [it["params"] for it in self.received(journal) if "call" in it.get("method", "").lower()]
        return [call.get("arguments") for call in calls if call["name"] == tool]

    def traces(self):
        exported = self.run("log", "export")
        assert exported.returncode == 0, exported.stderr
        return [json.loads(line) for line in exported.stdout.splitlines()]

    @staticmethod
    def wait_until(holds):
        deadline = time.monotonic() + PATIENCE
        while not holds():
            assert time.monotonic() < deadline, "waited too long"
            time.sleep(0.02)

    def close(self):
        for process in reversed(self.processes):
            process.terminate()
            process.wait(PATIENCE)


@pytest.fixture
def rig(pathgate_bin, tmp_path):
    rig = Rig(pathgate_bin, tmp_path)
    yield rig
    rig.close()


@pytest.fixture(params=["handshake", "stateless"])
def era(request):
    return request.param


@pytest.fixture(scope="session")
def anyio_backend():
    return "asyncio"


@pytest.fixture(scope="session")
def npm():
    """The command of a program from package.json, on the Node that it pins."""
    programs = HERE / "node_modules/.bin"
    if not (programs / "node").exists():
        pytest.skip("needs Node and the MCP packages: run `npm install` in tests/proxy")
    return lambda name, *words: [str(programs / "node"), str(programs / name), *map(str, words)]


@pytest.fixture
def repo(tmp_path):
    """A git repository with one commit, and the command of a server for it."""
    pytest.importorskip("mcp_server_git")
    if not shutil.which("git"):
        pytest.skip("needs git")

    class Repo:
        path = tmp_path / "repo"
        server = (sys.executable, "-m", "mcp_server_git", "--repository", str(path))

        def git(self, *words):
            command = ["git", "-C", self.path, "-c", "user.name=t", "-c", "user.email=t@example.com", *words]
            return subprocess.run(command, check=True, capture_output=True, text=True).stdout

        def branches(self):
            return self.git("branch", "--format=%(refname:short)").split()

    repo = Repo()
    repo.path.mkdir()
    repo.git("init", "-b", "main")
    repo.git("commit", "--allow-empty", "-m", "Start")
    return repo


@pytest.fixture
def sdk_server():
    """The command of a server built on the Python SDK. With `http` added, it listens and prints its URL."""
    pytest.importorskip("mcp")
    return [sys.executable, str(HERE / "sdk_server.py")]
