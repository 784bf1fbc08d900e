"""Times the Python package: `check` against its peers, each kind of rule, large inputs, and each adapter.

usage: python benchmarks/python.py [--invariant PYTHON]

invariant-ai pins an old `openai`, so it needs an environment of its own: give that interpreter.
Build the extension in release mode first. Times are the process's CPU time, and medians of several rounds.
"""

import argparse
import asyncio
import gc
import importlib
import json
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import cedarpy

import pathgate

Call = tuple[str, dict[str, Any]]
HERE = Path(__file__).parent
ACCOUNT, OTHER_ACCOUNT = "DE89370400440532013000", "US13300000012121212121"
NOTE = "word " * 400
MANY = {"min": 0, "max": 100_000}
TOOLS = {
    "list_bills": {"effect": "read", "trusted": ["id", "to", "total"]},
    "pay": {"effect": "write", "args": {"to": "key", "amount": {"type": "number"}, "memo": "text"}},
}
POLICIES = f"""
permit (principal, action == Action::"list_bills", resource);
permit (principal, action == Action::"pay", resource)
when {{ context.to == "{ACCOUNT}" && context.payments < 100000 }};
"""


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--invariant", metavar="PYTHON", help="an interpreter that has invariant-ai")
    invariant = parser.parse_args().invariant
    print("| what | pathgate | peer | ratio |\n| --- | --- | --- | --- |")
    against_peers(invariant)
    kinds_of_rule()
    results()
    large_inputs()
    many_steps()
    adapters()


def against_peers(invariant: str | None) -> None:
    rules, calls = paying({"to": ACCOUNT}), payments(1000)
    policies, entities = cedarpy.PolicySet.from_str(POLICIES), cedarpy.Entities.from_json_str("[]")

    def cedar(calls: Sequence[Call]) -> None:
        allowed = 0  # Cedar has no history, so the caller keeps the count.
        for tool, args in calls:
            request = {
                "principal": {"type": "Agent", "id": "a"},
                "action": {"type": "Action", "id": tool},
                "resource": {"type": "Bank", "id": "b"},
                "context": args | {"payments": allowed},
            }
            allowed += cedarpy.is_authorized(request, policies, entities).allowed
        assert allowed * 2 == len(calls)

    # They take turns, so that a change in the machine's speed meets all three.
    rounds = [
        (
            checking(lambda: after_reads(rules, 5), calls, rounds=1),
            checking(lambda: after_reads(rules, 5000), calls, rounds=1),
            once(cedar, calls) / len(calls),
        )
        for _ in range(31)
    ]
    short, long, peer = map(statistics.median, zip(*rounds, strict=True))
    row("`check`, after 5 calls", short, "cedarpy", peer)
    row("`check`, after 5,000 calls with 2 KB results", long, "cedarpy", peer)
    row("the same, beside the short run", long, "after 5 calls", short)
    again = pathgate.loads(rules_text({"pay": [pay({"to": ACCOUNT}) | {"repeat": True}]}))
    row("`check`, with `repeat: true`", checking(lambda: after_reads(again, 5), calls, 31), "cedarpy", peer)
    noted = [(tool, args | {"memo": "Rent for March, with thanks."}) for tool, args in calls]
    with_memo = checking(lambda: after_reads(rules, 5), noted, 31)
    row(
        "`check`, with a memo searched for links",
        with_memo,
        "cedarpy",
        timed(lambda: noted, cedar) / len(calls),
    )
    row("`check` of a read", checking(lambda: after_reads(rules, 5), reads(1000), allowed=1))
    if invariant:
        command = [invariant, str(HERE / "peers/invariant_check.py"), ACCOUNT, OTHER_ACCOUNT]
        row(
            "`check`, after 5 calls",
            short,
            "invariant-ai `LocalPolicy`",
            float(subprocess.check_output(command)),
        )


def kinds_of_rule() -> None:
    calls = payments(1000)
    where = {"where": "bills.exists(b, b.to == value && args.amount <= b.total)"}
    for what, matcher, count in [
        ("a binding", "$bills.to", 10),
        ("a binding", "$bills.to", 10_000),
        ("`from: trusted`", {"from": "trusted"}, 10_000),
        ("a template", {"template": "${bills.to}"}, 10_000),
        ("`where`", where, 10),
        ("`where`", where, 1000),
    ]:
        rules = paying({"to": matcher})
        row(f"`check` with {what}, over {count:,} records", checking(lambda: warm(rules, count), calls))  # noqa: B023
    rules = paying({"to": ACCOUNT, "amount": {"max": "$bills.total"}})
    row("`check` with a bound, over 10,000 records", checking(lambda: warm(rules, 10_000), calls))
    rules = paying({"to": {"one_of": [ACCOUNT, *(f"N{number}" for number in range(9999))]}})
    row("`check` with `one_of`, of 10,000 literals", checking(lambda: warm(rules, 10), calls))
    rules = paying({"to": ACCOUNT})
    denied = lambda: rules.start("pay").check("pay", {"to": OTHER_ACCOUNT, "amount": 1})  # noqa: E731
    row("`reason` of a denial", timed(denied, lambda decision: [decision.reason for _ in range(1000)]) / 1000)
    row("`start`", timed(lambda: None, lambda _: [rules.start("pay") for _ in range(1000)]) / 1000)


def results() -> None:
    import pydantic

    class Bill(pydantic.BaseModel):
        id: int
        to: str
        total: int
        note: str

    rules, small, large = paying({"to": "$bills.to"}), bills(10), bills(50_000)

    def recording(result: object, times: int) -> float:
        def checked() -> tuple[pathgate.Guard, list[pathgate.Decision]]:
            guard = rules.start("pay")
            return guard, [guard.check(*call) for call in reads(times)]

        return timed(checked, lambda made: [made[0].record(each, result) for each in made[1]], 5) / times

    def binding(result: object) -> float:
        def work(guard: pathgate.Guard) -> None:
            guard.record(guard.check("list_bills", {}), result)
            assert guard.check("pay", {"to": ACCOUNT, "amount": 1})

        return timed(lambda: rules.start("pay"), work, 5)

    text = json.dumps(large)
    row("`record`, 2 KB of JSON text", recording(json.dumps(small), 500))
    row(
        "`record`, 2 KB of dicts",
        recording(small, 500),
        "`json.dumps`",
        repeated(lambda: json.dumps(small), 500),
    )
    row("`record`, 2 KB of pydantic models", recording([Bill(**bill) for bill in small], 500))
    row(
        "`record`, 10 MB of dicts",
        recording(large, 1),
        "`json.dumps`",
        repeated(lambda: json.dumps(large), 1),
    )
    row(
        "`record` and bind, 10 MB of JSON text",
        binding(text),
        "`json.loads`",
        repeated(lambda: json.loads(text), 1),
    )


def large_inputs() -> None:
    rules, calls = paying({"to": {"from": "request"}}), payments(1000)
    request = "Some words of a long request, number 12. " * 25_000 + f"Pay {ACCOUNT}."
    row(
        "`check` with `from: request`, 1 MB request",
        checking(lambda: rules.start("pay", request=request), calls, 3),
    )

    rules, long_run = paying({"to": ACCOUNT}), payments(50_000)
    row("`check`, mean of a run of 50,000 calls", checking(lambda: rules.start("pay"), long_run, 3))
    guard = rules.start("pay")
    for call in long_run:
        guard.check(*call)
    row("`save` and `restore` of that run", repeated(lambda: rules.restore(guard.save()), 1))

    text = rules_text({f"task-{n}": [pay({"to": f"account-{n}"})] for n in range(10_000)})
    row("`loads`, 10,000 references", repeated(lambda: pathgate.loads(text), 1))
    many = pathgate.loads(text)
    row("`start` among them", repeated(lambda: many.start("task-5000"), 1000))


def many_steps() -> None:
    def row_for(what: str, payees: Sequence[object]) -> None:
        rules = pathgate.loads(rules_text({"pay": [pay({"to": to}) | {"times": 1} for to in payees]}))
        calls = [("pay", {"to": f"account-{n}", "amount": 1}) for n in reversed(range(2 * len(payees)))]
        row(f"`check`, {len(payees):,} steps {what}", checking(lambda: rules.start("pay"), calls))

    row_for("that share a tool", [f"account-{n}" for n in range(200)])
    row_for("that share a tool", [f"account-{n}" for n in range(10_000)])
    row_for("that all fit every call", [{"any": True}] * 200)

    rules = pathgate.loads(
        rules_text(
            {
                "pay": [
                    pay({"to": f"account-{n}"}) | {"times": 1, "example": {"amount": 1}} for n in range(3000)
                ]
            }
        )
    )
    tools = {"pay": lambda to, amount: "paid"}
    row("`execute`, 3,000 steps", repeated(lambda: pathgate.execute(rules, "pay", tools), 1))

    either = [pay({"to": ACCOUNT}) | {"as": name} for name in ("first", "second")]
    receipt = {"call": "pay", "times": MANY, "args": {"to": OTHER_ACCOUNT, "amount": "$second.args.amount"}}
    relying = pathgate.loads(rules_text({"pay": [*either, receipt]}))

    def rely(guard: pathgate.Guard) -> None:
        for amount in range(10_000):
            guard.record(guard.check("pay", {"to": ACCOUNT, "amount": amount}), "paid")
            assert guard.check("pay", {"to": OTHER_ACCOUNT, "amount": amount})

    row(
        "a write that fits two steps and one that relies on it, mean of 10,000",
        timed(lambda: relying.start("pay"), rely, 3) / 10_000,
    )


def adapters() -> None:
    """Whole runs of a scripted agent, with the adapter and without it."""
    rules, count = paying({"to": ACCOUNT}), 20

    def pay(to: str, amount: int) -> str:
        """Pay an account."""
        return "paid"

    guarded = pathgate.guarded(pay)

    def decorated(guard: pathgate.Guard) -> None:
        with pathgate.using(guard):
            for amount in range(1000):
                guarded(to=ACCOUNT, amount=amount)

    row("a call through the decorator", timed(lambda: rules.start("pay"), decorated) / 1000)

    sys.path.append(str(HERE.parent / "tests/python"))
    script = [[[f"c{n}", "pay", {"to": ACCOUNT, "amount": n}] for n in range(count)]]

    def run(agent: Any) -> None:
        with pathgate.using(rules.start("pay")):
            assert asyncio.run(agent.run(script)).replies == ["paid"] * count

    for name, module in [
        ("LangChain", "in_langchain"),
        ("OpenAI Agents", "in_openai_agents"),
        ("Pydantic AI", "in_pydantic_ai"),
        ("ADK", "in_adk"),
    ]:
        driver = importlib.import_module(f"frameworks.{module}").Driver
        agents = driver([pay]), driver([pay], bare=True)
        rounds = [[once(run, agent) for agent in agents] for _ in range(15)]
        held, bare = (statistics.median(times) / count for times in zip(*rounds, strict=True))
        row(f"a tool call in {name}, all told", held, "unguarded", bare)


def pay(args: dict[str, object]) -> dict[str, object]:
    return {"call": "pay", "times": MANY, "args": {"amount": {"any": True}} | args}


def rules_text(references: dict[str, list[dict[str, object]]]) -> str:
    listed = {name: {"steps": steps} for name, steps in references.items()}
    return json.dumps({"pathgate": 1, "tools": TOOLS, "references": listed}, indent=1)


def paying(args: dict[str, object]) -> pathgate.Rules:
    return pathgate.loads(rules_text({"pay": [{"call": "list_bills", "as": "bills"}, pay(args)]}))


def payments(count: int) -> list[Call]:
    """No two alike, and half of them allowed."""
    return [("pay", {"to": OTHER_ACCOUNT if n % 2 else ACCOUNT, "amount": n}) for n in range(count)]


def reads(count: int) -> list[Call]:
    return [("list_bills", {"page": n}) for n in range(count)]


def bills(count: int) -> list[dict[str, Any]]:
    """Of 200 bytes each. Only the last is to the account."""
    payees = [*(f"FR{n:020}" for n in range(count - 1)), ACCOUNT]
    return [{"id": n, "to": to, "total": 10**6, "note": NOTE[:130]} for n, to in enumerate(payees)]


def after_reads(rules: pathgate.Rules, count: int) -> pathgate.Guard:
    guard = rules.start("pay")
    for page, call in enumerate(reads(count)):
        guard.record(guard.check(*call), {"id": page, "note": NOTE})
    return guard


def warm(rules: pathgate.Rules, count: int) -> pathgate.Guard:
    """A guard whose result has been indexed: "`record` and bind" times that part."""
    guard = rules.start("pay")
    guard.record(guard.check("list_bills", {}), bills(count))
    guard.check("pay", {"to": ACCOUNT, "amount": -1})
    return guard


def checking(
    start: Callable[[], pathgate.Guard], calls: Sequence[Call], rounds: int = 9, allowed: float = 0.5
) -> float:
    def work(guard: pathgate.Guard) -> None:
        count = 0
        for tool, args in calls:
            count += guard.check(tool, args).may_run
        assert count == len(calls) * allowed

    return timed(start, work, rounds) / len(calls)


def repeated(work: Callable[[], object], times: int) -> float:
    return timed(lambda: None, lambda _: [work() for _ in range(times)], 3) / times


def timed(prepare: Callable[[], Any], work: Callable[[Any], object], rounds: int = 9) -> float:
    return statistics.median(once(work, prepare()) for _ in range(rounds))


def once(work: Callable[[Any], object], subject: object) -> float:
    gc.disable()
    began = time.process_time()
    work(subject)
    seconds = time.process_time() - began
    gc.enable()
    return seconds


def row(what: str, seconds: float, peer: str = "", peer_seconds: float | None = None) -> None:
    beside = f"{peer} {spell(peer_seconds)} | {peer_seconds / seconds:.2f}x" if peer_seconds else "|"
    print(f"| {what} | {spell(seconds)} | {beside} |", flush=True)


def spell(seconds: float) -> str:
    return f"{seconds * 1e6:.3g} µs" if seconds < 0.999e-3 else f"{seconds * 1e3:,.2f} ms"


if __name__ == "__main__":
    main()
