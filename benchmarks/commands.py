"""Times each command on an input and on one ten times as large, to show how its cost grows."""

import json
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

from replay import PATHGATE, measure

TOOLS = {
    "list_bills": {"effect": "read", "trusted": ["to"]},
    "pay": {"effect": "write", "args": {"to": "key", "memo": "text"}},
}
ANY_NUMBER = {"min": 0, "max": "any"}
Inputs = tuple[dict[str, Any], dict[str, Any]]


def step(to: object, **more: object) -> dict[str, object]:
    return {"call": "pay", "args": {"to": to}} | more


def payment(number: int) -> dict[str, object]:
    return {"tool": "pay", "args": {"to": f"N{number}", "memo": "Rent."}, "result": "paid"}


def listing(numbers: range) -> dict[str, object]:
    bills = [{"to": f"N{number}", "note": "word " * 36} for number in numbers]
    return {"tool": "list_bills", "args": {"after": f"page-{numbers.start}"}, "result": json.dumps(bills)}


def one_task(steps: list[dict[str, object]], calls: list[dict[str, object]], request: str = "") -> Inputs:
    return {"references": {"task": {"steps": steps}}}, {
        "reference": "task",
        "request": request,
        "calls": calls,
    }


def many_references(count: int) -> Inputs:
    references = {f"task-{n}": {"steps": [step(f"N{n}")]} for n in range(count)}
    tests = [
        {"name": f"pays {n}", "reference": f"task-{n}", "calls": [payment(n) | {"expect": "allow"}]}
        for n in range(count)
    ]
    return {"references": references, "tests": tests}, {"reference": "task-0", "calls": [payment(0)]}


def many_steps(count: int) -> Inputs:
    return one_task([step(f"N{n}") for n in range(count)], [payment(n) for n in reversed(range(count))])


def mailing(count: int) -> Inputs:
    mails = ({"to": [f"n{n}@example.com"], "body": f"See www.example.com/{n}"} for n in range(count))
    return one_task([], [{"tool": "send_email", "args": args, "result": "sent"} for args in mails])


def bound(calls: list[dict[str, object]]) -> Inputs:
    return one_task([{"call": "list_bills", "as": "bills"}, step("$bills.to", times=ANY_NUMBER)], calls)


def long_run(count: int) -> Inputs:
    return bound([call for n in range(count // 2) for call in (listing(range(n, n + 1)), payment(n))])


def large_result(megabytes: int) -> Inputs:
    return bound([listing(range(megabytes * 4500)), payment(7), payment(-7)])


def many_refusals(count: int) -> Inputs:
    steps = [{"call": "list_bills"}, step("N-1")]
    return one_task(steps, [listing(range(count)), *map(payment, range(count))])


def long_request(megabytes: int) -> Inputs:
    request = "".join(f"Please also pay N{n:<9} soon. " for n in range(megabytes * 31_250))
    return one_task(
        [step({"from": "request"}, times=ANY_NUMBER)], list(map(payment, range(-50, 50))), request
    )


def row(command: str, what: str, make: Callable[[int], Inputs], size: int) -> None:
    costs = []
    for scale in (1, 10):
        with tempfile.TemporaryDirectory() as folder:
            rules, trace = Path(folder, "rules.yaml"), Path(folder, "run.jsonl")
            written, run = make(size * scale)
            rules.write_text(json.dumps({"pathgate": 1, "tools": TOOLS} | written, indent=1))
            trace.write_text(json.dumps(run))
            inputs = {"replay": [rules, trace], "draft": [trace]}.get(command.split()[0], [rules])
            costs.append(measure([PATHGATE, *command.split(), *inputs]).wall)
    small, large = (f"{cost * 1000:,.0f} ms" for cost in costs)
    print(f"| `{command}`, {what.format(size)} | {small} | {large} | {costs[1] / costs[0]:.1f} |", flush=True)


def main() -> None:
    print("| what | time | with ten times as much | ratio |\n| --- | --- | --- | --- |")
    for command in ("check", "test", "replay"):
        row(command, "{:,} references", many_references, 1000)
    for command in ("check", "replay", "replay --format html"):
        row(command, "{:,} steps that share a tool", many_steps, 1000)
    row("draft", "a run of {:,} mails with links and no binding", mailing, 2000)
    for command in ("replay", "replay --format jsonl", "replay --format html", "draft"):
        row(command, "a run of {:,} calls with a binding", long_run, 5000)
    row("replay --format jsonl", "a result of {} MB", large_result, 1)
    row("replay --format jsonl", "{:,} refused calls with values from one result", many_refusals, 2000)
    row("replay --format jsonl", "100 calls, and a request of {} MB", long_request, 1)


if __name__ == "__main__":
    main()
