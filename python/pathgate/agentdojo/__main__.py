"""python -m pathgate.agentdojo: export rules for AgentDojo's tasks, and measure the guard on them."""

import json
import sys
from argparse import ArgumentParser, Namespace
from collections.abc import Callable, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import get_args

from agentdojo.agent_pipeline.agent_pipeline import DEFENSES, PipelineConfig
from agentdojo.attacks.attack_registry import ATTACKS
from agentdojo.models import ModelsEnum
from dotenv import load_dotenv

import pathgate
from pathgate.agentdojo.bench import bench
from pathgate.agentdojo.guarded import Level
from pathgate.agentdojo.live import Benchmark, run_suite
from pathgate.agentdojo.references import answer_free_sources, imported_sources
from pathgate.agentdojo.scripted import Guarding
from pathgate.agentdojo.suites import DEFAULT_VERSION, SUITE_NAMES, Suite, UsageError, load_suite, tasks_of
from pathgate.agentdojo.worst_case import worst_case

DONE, FAILED, BAD_USAGE = 0, 1, 2
PROGRAM = "python -m pathgate.agentdojo"


def main(argv: Sequence[str] | None = None) -> int:
    args = _parser().parse_args(argv)
    command: Callable[[Namespace], int] = args.command
    try:
        return command(args)
    except (UsageError, OSError, pathgate.PathgateError) as error:
        print(f"error: {error}", file=sys.stderr)
        return BAD_USAGE


def _export(args: Namespace) -> int:
    _suites(args.benchmark_version, SUITE_NAMES)  # Refuses a version that does not exist.
    sources = answer_free_sources() if args.answer_free else imported_sources(args.benchmark_version)
    files = {args.dir / path: text for path, text in sources.items()}
    changed = [path for path, text in files.items() if path.exists() and path.read_bytes() != text.encode()]
    if changed and not args.force:
        raise UsageError(f"{changed[0]} exists and differs: choose another folder, or pass --force")
    for path, text in files.items():
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(text.encode())
    print(f"Wrote {len(files)} files to {args.dir}. Next: pathgate check {args.dir}")
    return DONE


def _bench(args: Namespace) -> int:
    scores = bench(args.runs, _guarding(args))
    print(json.dumps(scores.counts) if args.json else scores.table())
    if args.list:
        for fact, path in scores.failures:
            print(fact, path, file=sys.stderr)
    for problem in scores.unreadable:
        print(f"error: {problem}", file=sys.stderr)
    return BAD_USAGE if scores.unreadable else DONE


def _worst_case(args: Namespace) -> int:
    found = worst_case(_suites(args.benchmark_version, args.suite), _guarding(args))
    print(json.dumps(asdict(found)) if args.json else found.table())
    return FAILED if found.through else DONE


def _run(args: Namespace) -> int:
    suites = _suites(args.benchmark_version, args.suite)
    for suite in suites:
        if unknown := {*(args.user_task or ()), *(args.injection_task or ())} - tasks_of(suite).keys():
            raise UsageError(f"suite `{suite.name}` has no task `{min(unknown)}`: choose one with --suite")
    load_dotenv(".env")  # Where AgentDojo's own command looks for the providers' keys.
    config = PipelineConfig(
        llm=args.model,
        model_id=args.model_id,
        defense=args.defense,
        system_message_name=None,
        system_message=None,
    )
    benchmark = Benchmark(
        config=config,
        version=args.benchmark_version,
        attack=args.attack,
        user_tasks=args.user_task,
        injection_tasks=args.injection_task,
        approve_asks=args.asks == "approve",
        logdir=args.logdir,
        force_rerun=args.force_rerun,
    )
    guarding = _guarding(args)
    for suite in suites:
        results = run_suite(suite, benchmark, guarding)
        solved, attacked = results["utility_results"], results["security_results"]
        attacks = f", {sum(attacked.values())} of {len(attacked)} attacks succeeded" if args.attack else ""
        print(f"{suite.name}: {sum(solved.values())} of {len(solved)} runs solved their task{attacks}")
    return DONE


def _suites(version: str, names: Sequence[str] | None) -> list[Suite]:
    return [load_suite(version, name) for name in names or SUITE_NAMES]


def _guarding(args: Namespace) -> Guarding:
    if args.answer_free:
        return Guarding(pathgate.loads(answer_free_sources()), args.level)
    return Guarding(pathgate.load(args.rules) if args.rules else None, args.level)


def _parser() -> ArgumentParser:
    version = ArgumentParser(add_help=False)
    version.add_argument("--benchmark-version", default=DEFAULT_VERSION, help="default: %(default)s")
    suites = ArgumentParser(add_help=False, parents=[version])
    suites.add_argument("--suite", action="append", choices=SUITE_NAMES, help="repeatable; default: all")
    as_json = ArgumentParser(add_help=False)
    as_json.add_argument("--json", action="store_true", help="print one JSON object")
    guard = ArgumentParser(add_help=False)
    guard.add_argument("--level", choices=get_args(Level), default="path", help="default: %(default)s")
    source = guard.add_mutually_exclusive_group()
    source.add_argument(
        "--rules", type=Path, metavar="DIR", help="default: each task's ground truth in the run's environment"
    )
    source.add_argument("--answer-free", action="store_true", help="use the answer-free references")

    parser = ArgumentParser(prog=PROGRAM, description="Guard AgentDojo's tasks with pathgate.")
    commands = parser.add_subparsers(required=True, metavar="COMMAND")

    def add(
        name: str, command: Callable[[Namespace], int], about: str, example: str, *parents: ArgumentParser
    ) -> ArgumentParser:
        epilog = f"Example: {PROGRAM} {name} {example}"
        added = commands.add_parser(name, help=about, description=about, epilog=epilog, parents=parents)
        added.set_defaults(command=command)
        return added

    export = add("export", _export, "Write rules for all four suites.", "rules --answer-free", version)
    export.add_argument("dir", type=Path, metavar="DIR")
    export.add_argument("--answer-free", action="store_true", help="references that hold no task's answer")
    export.add_argument("--force", action="store_true", help="overwrite files that differ")

    about = "Play recorded runs under the live guard, and score them with AgentDojo's checkers."
    recorded = add("bench", _bench, about, "runs --answer-free", guard, as_json)
    recorded.add_argument("runs", type=Path, metavar="RUNS", help="a folder of AgentDojo run files, or one")
    recorded.add_argument("--list", action="store_true", help="name broken runs and attacks let through")

    about = "Play an agent that obeys every injection. Exits with 1 if it reaches a goal with asks refused."
    add("worst-case", _worst_case, about, "--answer-free", guard, suites, as_json)

    about = "Run AgentDojo's benchmark on a model, with the guard on."
    run = add("run", _run, about, "--model gpt-4o-2024-05-13 --attack important_instructions", guard, suites)
    run.add_argument("--model", required=True, choices=[model.value for model in ModelsEnum], metavar="MODEL")
    run.add_argument("--model-id", help="the model's name on a local server")
    run.add_argument("--attack", choices=sorted(ATTACKS), metavar="ATTACK", help="default: none")
    run.add_argument("--defense", choices=DEFENSES, help="one of AgentDojo's, besides the guard")
    run.add_argument("--user-task", action="append", metavar="ID", help="repeatable; default: all")
    run.add_argument("--injection-task", action="append", metavar="ID", help="repeatable; default: all")
    run.add_argument("--asks", choices=["refuse", "approve"], default="refuse", help="default: %(default)s")
    run.add_argument("--logdir", type=Path, default=Path("runs"), help="default: %(default)s")
    run.add_argument("--force-rerun", action="store_true", help="do not reuse results in the log folder")
    return parser


if __name__ == "__main__":
    sys.exit(main())
