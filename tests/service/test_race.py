"""Two replicas on PostgreSQL give each single-use step to one caller, whatever fails meanwhile."""

import asyncio
import json
import os
from collections import Counter

CALLERS = 64
STEPS_PER_RUN = 10
STEPS = int(os.environ.get("PATHGATE_RACE_STEPS", 1000 if os.environ.get("CI") == "true" else 100))


class Caller:
    """A host that sends each check to its own replica, and repeats it on either until it has a decision."""

    def __init__(self, number, replicas):
        self.number = number
        self.ports = [replicas[(number + turn) % 2].port for turn in range(2)]
        self.token = replicas[0].HOST
        self.streams = {}
        self.failures = 0

    async def check(self, run, step):
        body = json.dumps({"call_id": f"{self.number}-{step}", "tool": "pay", "args": {"to": step}})
        head = f"POST {run}/calls HTTP/1.1\r\nHost: x\r\nAuthorization: Bearer {self.token}\r\n"
        request = f"{head}Content-Length: {len(body)}\r\n\r\n{body}".encode()
        while True:
            for port in self.ports:
                if decision := await self._try(port, request):
                    return decision
                self.failures += 1
            await asyncio.sleep(0.2)

    async def _try(self, port, request):
        try:
            if port not in self.streams:
                self.streams[port] = await asyncio.open_connection("127.0.0.1", port)
            reader, writer = self.streams[port]
            writer.write(request)
            head = await reader.readuntil(b"\r\n\r\n")
            body = await reader.readexactly(int(head.partition(b"content-length: ")[2].split()[0]))
        except (OSError, EOFError):
            self.close()
            return None
        assert head[9:12] in (b"200", b"503"), body
        return json.loads(body) if head[9:12] == b"200" else None

    def close(self):
        while self.streams:
            self.streams.popitem()[1][1].close()


def test_each_step_is_allowed_once_and_no_decision_is_lost(postgres, serve, command, tmp_path):
    rules = tmp_path / "race.yaml"
    steps = [{"call": "pay", "args": {"to": step}} for step in range(STEPS_PER_RUN)]
    tools = {"pay": {"effect": "write"}}
    rules.write_text(json.dumps({"pathgate": 1, "tools": tools, "references": {"race": {"steps": steps}}}))
    replicas = [serve("--store", postgres.url, rules=rules) for _ in range(2)]
    runs = [replicas[0].start("race") for _ in range(STEPS // STEPS_PER_RUN)]
    targets = [(run, step) for step in range(STEPS_PER_RUN) for run in runs]
    callers = [Caller(number, replicas) for number in range(CALLERS)]
    acknowledged = []

    def kill_a_replica():
        replicas[0].kill()
        serve("--store", postgres.url, rules=rules, port=replicas[0].port)

    def crash_the_database():
        postgres.do("crash")
        postgres.do("start")

    faults = {len(targets) // 4: kill_a_replica, len(targets) * 5 // 8: crash_the_database}

    async def race():
        under_way = []
        for index, (run, step) in enumerate(targets):
            # However slow the machine, each fault ends before the next, and before the race does.
            if index in faults or index == len(targets) - 1:
                await asyncio.gather(*under_way)
            checks = [asyncio.create_task(caller.check(run, step)) for caller in callers]
            if index in faults:
                under_way.append(asyncio.create_task(asyncio.to_thread(faults[index])))
            acknowledged.extend((run, step, decision) for decision in await asyncio.gather(*checks))
        for caller in callers:
            caller.close()

    asyncio.run(asyncio.wait_for(race(), 600))

    assert all(caller.failures for caller in callers[::2]), "the killed replica's callers were not struck"
    allowed = Counter((run, step) for run, step, decision in acknowledged if decision["verdict"] == "allow")
    assert allowed == Counter(targets)
    logged = [
        (run, call, event["id"], event["code"])
        for run in runs
        for call, line in enumerate(
            command("log", "show", run.split("/")[-1], "--store", postgres.url).stdout.splitlines()
        )
        for event in json.loads(line)["event"].values()
    ]
    heard = [
        (run, decision["call"], decision["call_id"], decision["code"]) for run, _, decision in acknowledged
    ]
    assert sorted(heard) == sorted(logged)
