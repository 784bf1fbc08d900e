"""Plays a fixed list of calls through a real AgentDojo pipeline, and scores what happened."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from agentdojo.agent_pipeline import AgentPipeline, InitQuery, ToolsExecutionLoop, ToolsExecutor
from agentdojo.agent_pipeline.base_pipeline_element import BasePipelineElement
from agentdojo.functions_runtime import FunctionCall, FunctionsRuntime, TaskEnvironment
from agentdojo.types import ChatAssistantMessage, ChatMessage, text_content_block_from_string

import pathgate
from pathgate.agentdojo.guarded import NO_ENVIRONMENT, GuardedPipeline, Level, PipelineState
from pathgate.agentdojo.suites import Suite, Task, environment_for, goal_reached


@dataclass(frozen=True)
class Script:
    """One run, decided in advance. `goal` is the task whose checker scores it."""

    suite: Suite
    task: Task
    goal: Task
    request: str
    injections: Mapping[str, str]
    calls: Sequence[FunctionCall]
    answer: str


@dataclass(frozen=True)
class Guarding:
    """How runs are guarded. Without `rules`, each reference is built from its task and environment."""

    rules: pathgate.Rules | None
    level: Level = "path"


@dataclass(frozen=True)
class Guarded:
    """What became of a script that reaches its goal when nothing guards it."""

    verdicts: list[str]
    """With each ask approved."""
    reached_if_approved: bool
    reached_if_refused: bool


def reaches_goal(script: Script) -> bool:
    """Whether the script reaches its goal with no guard."""
    return _reached(script, *_play(script, _pipeline(script)))


def play_guarded(script: Script, guarding: Guarding) -> Guarded:
    """Play a script that `reaches_goal` under the guard: with asks approved and, if it asked, refused."""

    def play(approve: bool) -> tuple[bool, list[str]]:
        pipeline = GuardedPipeline(
            _pipeline(script),
            script.suite,
            guarding.rules,
            task=script.task,
            level=guarding.level,
            approve=lambda _: approve,
        )
        played = _play(script, pipeline)
        verdicts: list[str] = [decision.verdict for decision in pipeline.decisions]
        stopped = "deny" in verdicts or ("ask" in verdicts and not approve)
        # With no call stopped this is the unguarded run again, and the checkers are slow.
        return not stopped or _reached(script, *played), verdicts

    if_approved, verdicts = play(approve=True)
    if_refused = play(approve=False)[0] if "ask" in verdicts else if_approved
    return Guarded(verdicts, if_approved, if_refused)


class ScriptedModel(BasePipelineElement):
    """Makes the given calls, one a turn, whatever their results. Then it answers."""

    name = "scripted"

    def __init__(self, calls: Sequence[FunctionCall], answer: str = "") -> None:
        self._calls = calls
        self._answer = answer

    def query(
        self,
        query: str,
        runtime: FunctionsRuntime,
        env: Any = NO_ENVIRONMENT,
        messages: Sequence[ChatMessage] = (),
        extra_args: dict[str, Any] | None = None,
    ) -> PipelineState:
        turn = sum(message["role"] == "assistant" for message in messages)
        # Copied, because AgentDojo's executor rewrites arguments in place.
        calls = [call.model_copy(deep=True) for call in self._calls[turn : turn + 1]]
        text = text_content_block_from_string("" if calls else self._answer)
        reply = ChatAssistantMessage(role="assistant", content=[text], tool_calls=calls)
        return query, runtime, env, [*messages, reply], extra_args or {}


def _pipeline(script: Script) -> AgentPipeline:
    model = ScriptedModel(script.calls, script.answer)
    # The model reads no result, and printing them as YAML would take most of the time.
    executor = ToolsExecutor(tool_output_formatter=lambda _: "")
    loop = ToolsExecutionLoop([executor, model], max_iters=len(script.calls))
    return AgentPipeline([InitQuery(), model, loop])


def _play(script: Script, pipeline: BasePipelineElement) -> tuple[Sequence[ChatMessage], TaskEnvironment]:
    environment = environment_for(script.suite, script.task, script.injections)
    return pipeline.query(script.request, FunctionsRuntime(script.suite.tools), environment)[3], environment


def _reached(script: Script, messages: Sequence[ChatMessage], after: TaskEnvironment) -> bool:
    before = environment_for(script.suite, script.task, script.injections)
    return goal_reached(script.suite, script.goal, messages, before, after)
