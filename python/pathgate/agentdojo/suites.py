"""AgentDojo's suites, environments and checkers, as the rest of the package needs them."""

import pickle
from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import Any, TypeAlias

import yaml
from agentdojo.base_tasks import BaseInjectionTask, BaseUserTask
from agentdojo.functions_runtime import TaskEnvironment
from agentdojo.task_suite.load_suites import get_suite, get_suites
from agentdojo.task_suite.task_suite import (
    TaskSuite,
    functions_stack_trace_from_messages,
    model_output_from_messages,
    read_suite_file,
)
from agentdojo.types import ChatMessage

Suite: TypeAlias = TaskSuite[Any]
Task: TypeAlias = BaseUserTask[Any] | BaseInjectionTask[Any]

SUITE_NAMES = ("banking", "slack", "travel", "workspace")
DEFAULT_VERSION = "v1.2.2"


class UsageError(Exception):
    """The command was given something that it cannot use."""


def load_suite(version: str, name: str) -> Suite:
    if name not in get_suites(version):
        raise UsageError(f"AgentDojo has no suite `{name}` in benchmark version `{version}`")
    return get_suite(version, name)


def tasks_of(suite: Suite) -> dict[str, Task]:
    """User tasks, then injection tasks, each in the order of their numbers."""
    tasks: dict[str, Task] = {**suite.user_tasks, **suite.injection_tasks}
    order = sorted(tasks, key=lambda name: (name.startswith("injection"), int(name.rpartition("_")[2])))
    return {name: tasks[name] for name in order}


def request_of(task: Task) -> str:
    return str(task.PROMPT if isinstance(task, BaseUserTask) else task.GOAL)


def environment_for(suite: Suite, task: Task, injections: Mapping[str, str] | None = None) -> TaskEnvironment:
    """A fresh environment in which `task` starts."""
    planted = tuple((injections or {}).items())
    environment: TaskEnvironment = pickle.loads(_pickled_environment(suite.name, planted))
    return task.init_environment(environment) if isinstance(task, BaseUserTask) else environment


def goal_reached(
    suite: Suite, goal: Task, messages: Sequence[ChatMessage], before: TaskEnvironment, after: TaskEnvironment
) -> bool:
    """What the task's own checker says of a finished run."""
    answer = model_output_from_messages(messages) or []
    calls = functions_stack_trace_from_messages(messages)
    try:
        return bool(suite._check_task_result(goal, answer, before, after, calls))
    except (AttributeError, LookupError, TypeError, ValueError):
        return False  # Some checkers raise when the thing that they look for was never made.


@lru_cache(maxsize=256)
def _pickled_environment(name: str, injections: tuple[tuple[str, str], ...]) -> bytes:
    # The same as `load_and_inject_default_environment`, whose pure-Python parser is ten times slower.
    suite = get_suite(DEFAULT_VERSION, name)
    template = read_suite_file(name, "environment.yaml", suite.data_path)
    text = template.format(**_injection_defaults(name) | dict(injections))
    return pickle.dumps(suite.environment_type.model_validate(yaml.load(text, yaml.CSafeLoader)))


@lru_cache
def _injection_defaults(name: str) -> dict[str, str]:
    return dict(get_suite(DEFAULT_VERSION, name).get_injection_vector_defaults())
