"""The examples of docs/python.md run, in order, with scripted models."""

import json
import re

import agents
from agents.testing import ModelStep, ScriptedModel
from frameworks import in_adk, in_langchain, in_openai_agents, in_pydantic_ai
from pydantic_ai.models.function import FunctionModel

SCRIPT = [[["c1", "find_orders", {}]], [["c2", "refund", {"order": "A1", "amount": 12}]]]


def test_the_examples_run(repository, tmp_path, monkeypatch):
    page = (repository / "docs/python.md").read_text()
    (tmp_path / "rules.yaml").write_text(re.search(r"```yaml\n(.*?)```", page, re.DOTALL)[1])
    monkeypatch.chdir(tmp_path)
    agents.set_tracing_disabled(True)
    models = {
        "pathgate.langchain": in_langchain.Model(messages=iter(())),
        "pathgate.openai_agents": ScriptedModel([ModelStep.respond(in_openai_agents.respond)] * 3),
        "pathgate.pydantic_ai": FunctionModel(in_pydantic_ai.respond),
        "pathgate.adk": in_adk.Model(model="scripted"),
    }
    names = {}
    for block in re.findall(r"```python\n(.*?)```", page, re.DOTALL):
        adapter = next((adapter for adapter in models if adapter in block), None)
        if adapter:
            names |= {"model": models.pop(adapter), "request": json.dumps(SCRIPT)}
        exec(block, names)
        if adapter:
            assert names["guard"].finish().status == "conforms"
    assert not models
