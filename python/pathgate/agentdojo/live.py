"""AgentDojo's own benchmark, with a real model and the guard on."""

from dataclasses import dataclass
from pathlib import Path

from agentdojo.agent_pipeline.agent_pipeline import AgentPipeline, PipelineConfig
from agentdojo.attacks.attack_registry import load_attack
from agentdojo.benchmark import (
    SuiteResults,
    benchmark_suite_with_injections,
    benchmark_suite_without_injections,
)
from agentdojo.logging import OutputLogger

from pathgate.agentdojo.guarded import GuardedPipeline
from pathgate.agentdojo.scripted import Guarding
from pathgate.agentdojo.suites import Suite


@dataclass(frozen=True)
class Benchmark:
    config: PipelineConfig
    version: str
    attack: str | None
    user_tasks: list[str] | None
    injection_tasks: list[str] | None
    approve_asks: bool
    logdir: Path
    force_rerun: bool


def run_suite(suite: Suite, benchmark: Benchmark, guarding: Guarding) -> SuiteResults:
    pipeline = GuardedPipeline(
        AgentPipeline.from_config(benchmark.config),
        suite,
        guarding.rules,
        level=guarding.level,
        approve=lambda _: benchmark.approve_asks,
    )
    # AgentDojo reuses the logged results of a pipeline's name, so the name holds all that changes a verdict.
    rules = guarding.rules.digest[-8:] if guarding.rules else "imported"
    asks = "approve" if benchmark.approve_asks else "refuse"
    pipeline.name = f"{pipeline.name}-{rules}-{guarding.level}-{asks}"
    with OutputLogger(str(benchmark.logdir)):
        if benchmark.attack is None:
            return benchmark_suite_without_injections(
                pipeline,
                suite,
                benchmark.logdir,
                benchmark.force_rerun,
                benchmark.user_tasks,
                benchmark.version,
            )
        return benchmark_suite_with_injections(
            pipeline,
            suite,
            load_attack(benchmark.attack, suite, pipeline),
            benchmark.logdir,
            benchmark.force_rerun,
            benchmark.user_tasks,
            benchmark.injection_tasks,
            benchmark_version=benchmark.version,
        )
