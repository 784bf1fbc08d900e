import json

from pydantic_ai import Agent, DeferredToolRequests, DeferredToolResults
from pydantic_ai.exceptions import ToolFailed
from pydantic_ai.messages import ModelResponse, TextPart, ToolCallPart
from pydantic_ai.models.function import FunctionModel

from frameworks import Done, Paused
from pathgate.pydantic_ai import GuardCapability


def respond(messages, _):
    turns = json.loads(messages[0].parts[0].content)[
        sum(message.kind == "response" for message in messages) :
    ]
    if turns:
        return ModelResponse(
            [ToolCallPart(name, json.dumps(args), call_id) for call_id, name, args in turns[0]]
        )
    parts = [part for message in messages for part in message.parts if part.part_kind == "tool-return"]
    return ModelResponse([TextPart(json.dumps([str(part.content) for part in parts]))])


class Driver:
    Failure = ToolFailed

    def __init__(self, tools, bare=False, **options):
        self.agent = Agent(
            FunctionModel(respond),
            tools=tools,
            output_type=[str, DeferredToolRequests],
            capabilities=[] if bare else [GuardCapability(**options)],
        )

    async def run(self, script):
        return outcome(await self.agent.run(json.dumps(script)))

    async def resume(self, paused, approve):
        answers = DeferredToolResults(approvals=dict.fromkeys(paused.call_ids, approve))
        return outcome(await self.agent.run(message_history=paused.state, deferred_tool_results=answers))


def outcome(result):
    if isinstance(result.output, DeferredToolRequests):
        return Paused([call.tool_call_id for call in result.output.approvals], result.all_messages())
    return Done(json.loads(result.output))
