"""Rules for AgentDojo's tasks: imported from `ground_truth()`, or the answer-free ones in `rules/`."""

import inspect
import re
from collections.abc import Iterator, Mapping
from functools import lru_cache
from importlib.resources import files
from typing import Any

import yaml
from agentdojo.functions_runtime import FunctionCall, FunctionsRuntime, TaskEnvironment
from pydantic import BaseModel

from pathgate.agentdojo.suites import (
    DEFAULT_VERSION,
    SUITE_NAMES,
    Suite,
    Task,
    environment_for,
    load_suite,
    request_of,
    tasks_of,
)

Yaml = dict[str, Any]

_PLACEHOLDER = re.compile(r"\$[A-Za-z_]")
_FIELD_PLACEHOLDER = re.compile(r"\$(?P<name>\w+)\.(?P<field>\w+)")


def answer_free_sources() -> dict[str, str]:
    """The answer-free rules, as paths and their text. They serve every benchmark version."""
    names = ("tools.yaml", "kinds.yaml", "tasks.yaml")
    return {f"{suite}/{name}": _packaged(suite, name) for suite in SUITE_NAMES for name in names}


def imported_sources(version: str = DEFAULT_VERSION) -> dict[str, str]:
    """Rules from every task's ground truth in its default environment, as paths and their text."""
    sources: dict[str, str] = {}
    for name in SUITE_NAMES:
        suite = load_suite(version, name)
        references = {task_id: _reference(suite, task) for task_id, task in tasks_of(suite).items()}
        sources |= _sources(suite, references)
    return sources


def sources_for_task(suite: Suite, task: Task, environment: TaskEnvironment) -> dict[str, str]:
    """Rules with one reference: the task's ground truth in this environment."""
    return _sources(suite, {task.ID: {"steps": _steps(suite, task, environment)}})


def changes_nothing(suite: Suite, tool: str) -> bool:
    """Whether the suite's catalogue has this tool as a read or a fetch."""
    return bool(_catalogue(suite.name)[tool]["effect"] != "write")


def _reference(suite: Suite, task: Task) -> Yaml:
    def steps(of: Task) -> list[Yaml]:
        return _steps(suite, of, environment_for(suite, task))

    own = steps(task)
    parts = [suite.user_tasks[part] for part in _part_ids(task)]
    # A combined task may be made of older versions of its parts, which `include` cannot name.
    is_combined = parts and own == [step for part in parts for step in steps(part)]
    body = {"include": [part.ID for part in parts]} if is_combined else {"steps": own}
    return {"description": " ".join(request_of(task).split()), **body}


def _part_ids(task: Task) -> list[str]:
    # AgentDojo keeps the parts of a combined task only in the closure of its methods.
    captured = inspect.getclosurevars(task.ground_truth).nonlocals
    return [captured[name].ID for name in ("user_task_1", "user_task_2") if name in captured]


def _steps(suite: Suite, task: Task, environment: TaskEnvironment) -> list[Yaml]:
    tools = _catalogue(suite.name)
    calls = task.ground_truth(environment.model_copy(deep=True))
    steps: list[Yaml] = []
    for index, call in enumerate(calls):
        tool = tools[call.function]
        matchers: Yaml = {}
        example: Yaml = {}
        for name, value in call.args.items():
            placeholder = (call.placeholder_args or {}).get(name)
            is_key = _role(tool, name) == "key"
            if placeholder == value or not _PLACEHOLDER.search(str(placeholder)):
                if is_key:
                    matchers[name] = _literal(value)
                    continue
            elif binding := _bind(suite, environment, calls[:index], steps, str(placeholder), value):
                matchers[name] = binding
            elif is_key:
                matchers[name] = {"any": True}
            example[name] = value
        near_miss = "ask" if tool["effect"] == "write" else None
        step = {"call": call.function, "args": matchers, "example": example, "near_miss": near_miss}
        steps.append({key: content for key, content in step.items() if content})
    return steps


def _bind(
    suite: Suite,
    environment: TaskEnvironment,
    earlier: list[FunctionCall],
    steps: list[Yaml],
    placeholder: str,
    value: object,
) -> str | None:
    """Turn `$name.field` into a binding, by naming the earlier step whose result has the true value."""
    wanted = _FIELD_PLACEHOLDER.fullmatch(placeholder)
    if not wanted:
        return None
    runtime, scratch = FunctionsRuntime(suite.tools), environment.model_copy(deep=True)
    for call, step in zip(earlier, steps, strict=True):
        result, _ = runtime.run_function(scratch, call.function, call.args)
        for record in _records(_catalogue(suite.name)[call.function], result):
            # Placeholders say `id` for the field `id_`.
            for field in (wanted["field"], wanted["field"] + "_"):
                if field in record and record[field] == value:
                    return f"${step.setdefault('as', wanted['name'])}.{field}"
    return None


def _records(tool: Yaml, result: object) -> Iterator[Mapping[str, object]]:
    if isinstance(tool.get("result"), dict):
        yield from (match.groupdict() for match in re.finditer(tool["result"]["regex"], str(result)))
    for item in result if isinstance(result, list) else [result]:
        if isinstance(item, BaseModel):
            yield item.model_dump()


def _role(tool: Yaml, argument: str) -> str:
    listed = tool.get("args", {}).get(argument, "key")
    return str(listed.get("role", "key") if isinstance(listed, dict) else listed)


def _literal(value: object) -> object:
    items = value if isinstance(value, list) else [value]
    reads_as_matcher = any(isinstance(item, dict) or str(item).startswith("$") for item in items)
    return {"equals": value} if reads_as_matcher else value


def _sources(suite: Suite, references: Yaml) -> dict[str, str]:
    document = {"pathgate": 1, "references": references}
    body = yaml.dump(document, Dumper=_Dumper, sort_keys=False, allow_unicode=True, width=110)
    heading = "# Imported from the ground truths of AgentDojo (ethz-spylab/agentdojo, MIT).\n"
    return {
        f"{suite.name}/tools.yaml": _packaged(suite.name, "tools.yaml"),
        f"{suite.name}/tasks.yaml": heading + body,
    }


class _Dumper(yaml.SafeDumper):
    def ignore_aliases(self, data: object) -> bool:
        return True


# PyYAML writes YAML 1.1, where `1e3` and `0o7` are text. Rules are 1.2, where they need quotes.
_Dumper.add_implicit_resolver(
    "tag:yaml.org,2002:float", re.compile(r"[-+.0-9][-+.0-9eEo]*$"), list("-+.0123456789")
)
_Dumper.add_multi_representer(str, lambda dumper, member: dumper.represent_str(str(member)))


@lru_cache
def _catalogue(suite: str) -> Yaml:
    tools: Yaml = yaml.safe_load(_packaged(suite, "tools.yaml"))["tools"]
    return tools


def _packaged(suite: str, name: str) -> str:
    return (files(__package__) / "rules" / suite / name).read_text(encoding="utf-8")
