"""Time each trace reader through `pathgate replay`, and replay beside agentevals on the same runs.

    python benchmarks/readers.py [--megabytes 1000] [--files 4000]

The runs are made up: eight calls each, with results of about 1 KB. The large file is written once for
each format, so it needs that much free space. The peer of a reader is orjson, which only parses.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

PATHGATE = os.environ.get("PATHGATE_BIN", Path(__file__).parent.parent / "target/release/pathgate")
RULES = """
pathgate: 1
tools:
  find_order: {effect: read}
  refund: {effect: write}
references:
  task_0:
    steps: [{call: find_order}, {call: refund, args: {order: A1, amount: 12}}]
"""
# Each copy of a run has its own number in place of this.
RUN = "@RUN@"
REQUEST = f"Please refund order A1 for ticket {RUN}."
ROWS = [
    {"id": f"A{n}", "total": 12.5 * n, "note": "Left at the door, as the customer asked."} for n in range(12)
]
CALLS: list[tuple[str, str, dict[str, Any], str]] = [
    *((f"call_{n}", "find_order", {"id": f"A{n}"}, json.dumps(ROWS)) for n in range(7)),
    ("call_7", "refund", {"order": "A1", "amount": 12}, "done"),
]
USER = {"role": "user", "content": REQUEST}

PARSE_ONLY = """
import pathlib, sys, orjson
root = pathlib.Path(sys.argv[1])
for path in root.iterdir() if root.is_dir() else [root]:
    with path.open("rb") as file:
        for line in file:
            orjson.loads(line)
"""
# It prints its own time, so that its imports, which take seconds, do not count against it.
AGENTEVALS = """
import json, sys, time
from agentevals.trajectory.match import create_trajectory_match_evaluator
reference = json.loads(sys.argv[2])
evaluate = create_trajectory_match_evaluator(trajectory_match_mode="superset")
start = time.perf_counter()
for line in open(sys.argv[1]):
    assert evaluate(outputs=json.loads(line)["messages"], reference_outputs=reference)["score"]
print(time.perf_counter() - start)
"""


def flatten(pairs: Any) -> list[Any]:
    return [item for pair in pairs for item in pair]


def chat(calls: list[tuple[str, str, dict[str, Any], str]] = CALLS) -> list[Any]:
    def pair(id: str, tool: str, args: object, result: str) -> list[object]:
        call = {"id": id, "type": "function", "function": {"name": tool, "arguments": json.dumps(args)}}
        answer = {"role": "tool", "tool_call_id": id, "content": result}
        return [{"role": "assistant", "content": "", "tool_calls": [call]}, answer]

    return [USER, *flatten(pair(*call) for call in calls)]


def chat_log() -> list[object]:
    messages = [*chat(), {"role": "assistant", "content": "Done."}]
    return [
        {"request": {"messages": messages[:at]}, "response": {"choices": [{"message": messages[at]}]}}
        for at in range(1, len(messages), 2)
    ]


def spans(attributes_of: Callable[[str, str, str], dict[str, str]], prompt: dict[str, str]) -> list[object]:
    all_attributes = [
        prompt,
        *(attributes_of(tool, json.dumps(args), result) for _, tool, args, result in CALLS),
    ]
    listed = [
        {
            "traceId": RUN,
            "spanId": f"{at:016x}",
            "name": "span",
            "startTimeUnixNano": str(10**18 + 2 * at),
            "endTimeUnixNano": str(10**18 + 2 * at + 1),
            "attributes": [
                {"key": key, "value": {"stringValue": value}} for key, value in attributes.items()
            ],
        }
        for at, attributes in enumerate(all_attributes)
    ]
    return [{"resourceSpans": [{"scopeSpans": [{"spans": listed}]}]}]


def genai(tool: str, args: str, result: str) -> dict[str, str]:
    names = ["operation.name", "tool.name", "tool.call.arguments", "tool.call.result"]
    return {
        f"gen_ai.{name}": value
        for name, value in zip(names, ["execute_tool", tool, args, result], strict=True)
    }


def openinference(tool: str, args: str, result: str) -> dict[str, str]:
    return {"openinference.span.kind": "TOOL", "tool.name": tool, "input.value": args, "output.value": result}


def messages(
    call: Callable[[str, str, object], object], answer: Callable[[str, str], object]
) -> list[object]:
    return flatten((call(id, tool, args), answer(id, result)) for id, tool, args, result in CALLS)


def formats() -> dict[str, list[object]]:
    """The records of one run, in each format."""
    dojo = messages(
        lambda id, tool, args: {
            "role": "assistant",
            "tool_calls": [{"function": tool, "args": args, "id": id}],
        },
        lambda id, result: {"role": "tool", "content": result, "tool_call_id": id, "error": None},
    )
    responses = messages(
        lambda id, tool, args: {
            "type": "function_call",
            "call_id": id,
            "name": tool,
            "arguments": json.dumps(args),
        },
        lambda id, result: {"type": "function_call_output", "call_id": id, "output": result},
    )
    anthropic = messages(
        lambda id, tool, args: {
            "role": "assistant",
            "content": [{"type": "tool_use", "id": id, "name": tool, "input": args}],
        },
        lambda id, result: {
            "role": "user",
            "content": [{"type": "tool_result", "tool_use_id": id, "content": result}],
        },
    )
    langchain = messages(
        lambda id, tool, args: {
            "type": "ai",
            "content": "",
            "tool_calls": [{"id": id, "name": tool, "args": args}],
        },
        lambda id, result: {"type": "tool", "content": result, "tool_call_id": id},
    )
    native = [{"tool": tool, "args": args, "result": result} for _, tool, args, result in CALLS]
    prompt = {"llm.input_messages.0.message.role": "user", "llm.input_messages.0.message.content": REQUEST}
    return {
        "native": [{"request": REQUEST, "calls": native}],
        "AgentDojo": [{"suite_name": "shop", "user_task_id": "0", "messages": [USER, *dojo]}],
        "OpenAI Chat": [{"messages": chat()}],
        "OpenAI Chat log": chat_log(),
        "OpenAI Responses": [{"input": [USER, *responses]}],
        "Anthropic": [{"messages": [USER, *anthropic]}],
        "LangChain": [{"messages": [{"type": "human", "content": REQUEST}, *langchain]}],
        "GenAI spans": spans(genai, {"gen_ai.input.messages": json.dumps([USER])}),
        "OpenInference spans": spans(openinference, prompt),
        "tau-bench": [{"task_id": 0, "reward": 1.0, "traj": chat()}],
    }


def write(path: Path, lines: str, runs: range, as_list: bool = False) -> int:
    with path.open("w") as file:
        for run in runs:
            text = lines.replace(RUN, f"{run:032x}")
            file.write(("[" if run == runs.start else ",") + text if as_list else text)
        file.write("]" if as_list else "")
    return path.stat().st_size


def measure(*command: str | Path) -> tuple[float, float, str]:
    """Wall seconds, peak megabytes and standard output."""
    start = time.perf_counter()
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        output = process.stdout.read() if process.stdout else ""
        _, status, usage = os.wait4(process.pid, 0)
    if status != 0:
        sys.exit(f"failed: {command}")
    return (
        time.perf_counter() - start,
        usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024) / 1e6,
        output,
    )


def replay(rules: Path, traces: Path, runs: int) -> tuple[float, float]:
    seconds, peak, report = measure(
        PATHGATE, "replay", rules, traces, "--reference", "task_0", "--format", "json"
    )
    [task] = json.loads(report)["tasks"]
    if (task["runs"], task["key_args_hit"]) != (runs, runs):
        sys.exit(f"{traces} was misread: {task}")
    return seconds, peak


def compare(what: str, rules: Path, traces: Path, runs: int, size: int, has_peer: bool = True) -> None:
    seconds, peak = replay(rules, traces, runs)
    peer = "| |"
    if has_peer:
        peer_seconds = measure(sys.executable, "-c", PARSE_ONLY, traces)[0]
        peer = f"orjson, parsing only: {size / 1e6 / peer_seconds:,.0f} MB/s | {peer_seconds / seconds:.1f} |"
    print(f"| {what} | {size / 1e6 / seconds:,.0f} MB/s, peak {peak:.0f} MB | {peer}", flush=True)


def compare_agentevals(rules: Path, path: Path, runs: int) -> None:
    write(path, json.dumps({"messages": chat()}) + "\n", range(runs))
    ours = min(replay(rules, path, runs)[0] for _ in range(3))
    reference = json.dumps(chat([CALLS[1], CALLS[-1]]))
    peer = float(measure(sys.executable, "-c", AGENTEVALS, path, reference)[2])
    cells = f"{ours * 1000:,.0f} ms, five levels | agentevals, one mode: {peer * 1000:,.0f} ms"
    print(f"| replay of {runs:,} OpenAI Chat runs | {cells} | {peer / ours:.0f} |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--megabytes", type=int, default=1000, help="the size of the large file")
    parser.add_argument("--files", type=int, default=4000, help="how many small files")
    args = parser.parse_args()
    os.environ["LANGSMITH_TRACING"] = "false"

    print("| what | pathgate | peer | times faster |\n| --- | --- | --- | --- |")
    with tempfile.TemporaryDirectory() as name:
        rules, small, large = Path(name, "rules.yaml"), Path(name, "small"), Path(name, "large.json")
        rules.write_text(RULES)
        small.mkdir()
        for format, records in formats().items():
            lines = "".join(json.dumps(record) + "\n" for record in records)
            size = sum(write(small / f"{run}.json", lines, range(run, run + 1)) for run in range(args.files))
            compare(f"{format}, {args.files:,} files", rules, small, args.files, size)
            runs = args.megabytes * 10**6 // len(lines)
            as_list = format == "tau-bench"
            size = write(large, lines, range(runs), as_list)
            layout = "one list" if as_list else "JSON Lines"
            compare(
                f"{format}, {args.megabytes:,} MB, {layout}", rules, large, runs, size, has_peer=not as_list
            )
        compare_agentevals(rules, large, args.files)


if __name__ == "__main__":
    main()
