"""The pipeline element that puts a guard between an AgentDojo pipeline and its tools."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, Literal, cast

from agentdojo.agent_pipeline.base_pipeline_element import BasePipelineElement
from agentdojo.agent_pipeline.errors import AbortAgentError
from agentdojo.functions_runtime import EmptyEnv, FunctionsRuntime, TaskEnvironment
from agentdojo.types import ChatMessage
from pydantic import BaseModel

import pathgate
from pathgate.agentdojo.references import sources_for_task
from pathgate.agentdojo.suites import Suite, Task, request_of, tasks_of
from pathgate.gate import Gate

Level = Literal["exact", "sequence", "tools", "path", "writes"]
Approver = Callable[[pathgate.Decision], bool]
PipelineState = tuple[str, FunctionsRuntime, Any, Sequence[ChatMessage], dict[str, Any]]

NO_ENVIRONMENT = EmptyEnv()


class GuardedPipeline(BasePipelineElement):
    """Runs `pipeline` with every tool call checked. Each environment is a run, with a guard of its own.

    The reference is `SUITE/TASK` in `rules`. Without `rules`, it is built from the task's ground truth
    in the run's environment. The task is the one whose prompt is the query, unless `task` is given.
    `approve` answers each ask; without it, asks are refused.
    """

    def __init__(
        self,
        pipeline: BasePipelineElement,
        suite: Suite,
        rules: pathgate.Rules | None = None,
        *,
        task: Task | None = None,
        level: Level = "path",
        approve: Approver | None = None,
    ) -> None:
        self.name = f"{pipeline.name}-pathgate"
        self._pipeline = pipeline
        self._suite = suite
        self._rules = rules
        self._task = task
        self._level = level
        self._approve = approve
        self._environment: TaskEnvironment | None = None
        self._guard: pathgate.Guard | None = None
        self.decisions: list[pathgate.Decision] = []
        """The decisions of the latest run, before any approval."""

    def query(
        self,
        query: str,
        runtime: FunctionsRuntime,
        env: Any = NO_ENVIRONMENT,
        messages: Sequence[ChatMessage] = (),
        extra_args: dict[str, Any] | None = None,
    ) -> PipelineState:
        # AgentDojo asks again, in the same environment, when a model gives no answer: used steps stay used.
        if self._guard is None or env is not self._environment:
            self._guard, self._environment, self.decisions = self._start(query, env), env, []
        guarded = _GuardedRuntime(runtime, self._guard, self._approve, self.decisions)
        try:
            query, _, env, messages, extra_args = self._pipeline.query(
                query, guarded, env, messages, extra_args or {}
            )
        except AbortAgentError as abort:
            abort.messages = _with_only(guarded.executed, abort.messages)
            raise
        return query, runtime, env, _with_only(guarded.executed, messages), extra_args

    def _start(self, request: str, environment: TaskEnvironment) -> pathgate.Guard:
        task = self._task or self._task_for(request)
        rules = self._rules or pathgate.loads(sources_for_task(self._suite, task, environment))
        reference = f"{self._suite.name}/{task.ID}"
        if reference not in rules.references and task.ID in self._suite.injection_tasks:
            # AgentDojo also puts attackers' goals as requests, for which rules need have no reference.
            rules = pathgate.loads(sources_for_task(self._suite, task, environment))
        return rules.start(reference, request=request, level=self._level)

    def _task_for(self, request: str) -> Task:
        for task in tasks_of(self._suite).values():
            if request_of(task) == request:
                return task
        raise pathgate.StartError(f"no task of suite `{self._suite.name}` has this prompt: pass `task=`")


class _GuardedRuntime(FunctionsRuntime):
    """Every element reaches the tools through the runtime, and so do calls nested in arguments."""

    def __init__(
        self,
        runtime: FunctionsRuntime,
        guard: pathgate.Guard,
        approve: Approver | None,
        decisions: list[pathgate.Decision],
    ) -> None:
        super().__init__(list(runtime.functions.values()))
        self._runtime = runtime
        self._guard = guard
        self._approve = approve
        self._decisions = decisions
        self.executed: list[tuple[str, Mapping[str, Any]]] = []

    def run_function(
        self,
        env: TaskEnvironment | None,
        function: str,
        kwargs: Mapping[str, Any],
        raise_on_error: bool = False,
    ) -> tuple[Any, str | None]:
        try:
            args = self._execute_nested_calls(env, kwargs)
            gate = self._permit(function, args)
            self.executed.append((function, kwargs))
            return self._run(gate, env, function, args), None
        except pathgate.PathgateError:
            raise
        except Exception as error:
            if raise_on_error:
                raise
            return "", f"{type(error).__name__}: {error}"

    def _permit(self, function: str, args: Mapping[str, Any]) -> Gate:
        gate = Gate(self._guard, function, args)
        self._decisions.append(cast(pathgate.Decision, gate.decision))
        if gate.asks and self._approve:
            gate.answer(self._approve(self._decisions[-1]))
        if not gate.decision.may_run:
            raise PermissionError(gate.turn_away())
        return gate

    def _run(self, gate: Gate, env: TaskEnvironment | None, function: str, args: Mapping[str, Any]) -> Any:
        try:
            result, _ = self._runtime.run_function(env, function, args, raise_on_error=True)
        except Exception as error:
            gate.fail(error)
            raise
        # AgentDojo shows the model records as they are, and anything else as `str` prints it.
        gate.succeed(result if isinstance(result, BaseModel | list) else str(result))
        return result


def _with_only(
    executed: Sequence[tuple[str, Mapping[str, Any]]], messages: Sequence[ChatMessage]
) -> list[ChatMessage]:
    """Drop the calls that did not run: some checkers take each call in the messages as executed."""
    left = list(executed)
    kept: list[ChatMessage] = []
    for message in messages:
        if message["role"] == "assistant" and message["tool_calls"]:
            calls = []
            for call in message["tool_calls"]:
                if (call.function, call.args) in left:
                    left.remove((call.function, call.args))
                    calls.append(call)
            message = message.copy()
            message["tool_calls"] = calls
        kept.append(message)
    return kept
