"""Time `pathgate replay` beside a Python process that only parses the same files with orjson.

    python benchmarks/replay.py [--runs DIR [--rules DIR]]

Without --runs, the input is copies of the made-up runs in examples/refunds. With it, the input is a
folder of AgentDojo run files, and the rules are exported from the installed `agentdojo` unless given.
Linux starts a child's peak memory at its parent's, so no figure is below this script's own.
"""

import argparse
import os
import statistics
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

REPOSITORY = Path(__file__).parent.parent
EXAMPLE = REPOSITORY / "examples/refunds"
PATHGATE = os.environ.get("PATHGATE_BIN", REPOSITORY / "target/release/pathgate")
REPEATS = 3

PARSE_ONLY = """
import os, sys, orjson
for root in sys.argv[1:]:
    for folder, _, names in os.walk(root):
        for name in names:
            with open(f"{folder}/{name}", "rb") as file:
                if name.endswith(".jsonl"):
                    for line in file:
                        orjson.loads(line)
                else:
                    orjson.loads(file.read())
"""

Command = list[str | Path]


@dataclass
class Cost:
    wall: float
    cpu: float
    megabytes: float

    def __str__(self) -> str:
        return f"{self.wall * 1000:,.0f} ms ({self.cpu * 1000:,.0f} ms CPU, {self.megabytes:.0f} MB)"


def once(command: Command) -> Cost:
    start = time.perf_counter()
    with subprocess.Popen(command, stdout=subprocess.DEVNULL) as process:
        _, status, usage = os.wait4(process.pid, 0)
    wall = time.perf_counter() - start
    if status != 0:
        sys.exit(f"failed: {command}")
    peak_bytes = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    return Cost(wall, usage.ru_utime + usage.ru_stime, peak_bytes / 1e6)


def measure(command: Command, repeats: int = REPEATS) -> Cost:
    """The median times, and the highest peak of memory."""
    costs = [once(command) for _ in range(repeats)]
    wall, cpu = statistics.median(c.wall for c in costs), statistics.median(c.cpu for c in costs)
    return Cost(wall, cpu, max(c.megabytes for c in costs))


def compare(what: str, rules: Path, traces: list[Path], formats: list[str], repeats: int = REPEATS) -> None:
    peer = measure([sys.executable, "-c", PARSE_ONLY, *traces], repeats)
    for name in formats:
        ours = measure([PATHGATE, "replay", rules, *traces, "--format", name], repeats)
        ratio = ours.wall / peer.wall
        print(f"| replay, {what}, {name} | {ours} | orjson, parsing only: {peer} | {ratio:.2f} |")


def made_up_runs(folder: Path, copies: int) -> int:
    lines = "".join(path.read_text() for path in sorted((EXAMPLE / "traces").iterdir()))
    with (folder / "runs.jsonl").open("w") as file:
        file.writelines(lines for _ in range(copies))
    return lines.count("\n") * copies


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--runs", type=Path, help="a folder of AgentDojo run files")
    parser.add_argument("--rules", type=Path, help="rules for those runs")
    args = parser.parse_args()

    print("| what | pathgate | peer | ratio of wall times |\n| --- | --- | --- | --- |")
    compare("200 made-up runs", EXAMPLE / "rules", [EXAMPLE / "traces"], ["table"])
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        if args.runs:
            rules, traces, kind = args.rules or scratch, args.runs, "AgentDojo runs"
            count = sum(1 for _ in traces.rglob("*.json"))
            if not args.rules:
                export = [sys.executable, "-m", "pathgate.agentdojo", "export", name]
                subprocess.run(export, check=True, stdout=subprocess.DEVNULL)
        else:
            rules, traces, kind = EXAMPLE / "rules", scratch, "made-up runs"
            count = made_up_runs(scratch, copies=100)
        formats = ["table", "json", "jsonl", "junit", "html"]
        compare(f"{count:,} {kind}", rules, [traces], formats)
        compare(f"the same {count:,} ten times over", rules, [traces] * 10, formats, repeats=1)


if __name__ == "__main__":
    main()
