import json

from agents import Agent, FunctionTool, RunConfig, Runner, RunState, function_tool
from agents.testing import ModelStep, ScriptedModel, assistant_message, function_call

from frameworks import Done, Paused
from pathgate.openai_agents import guarded_tools


def respond(call):
    replies = [item["output"] for item in call.input if item.get("type") == "function_call_output"]
    played = 0
    for turn in json.loads(call.input[0]["content"]):
        if played == len(replies):
            return [as_call(*each) for each in turn]
        played += len(turn)
    return [assistant_message(json.dumps(replies))]


def as_call(call_id, tool, args):
    namespace, _, name = tool.rpartition(".")
    return function_call(name, args, call_id=call_id, namespace=namespace or None)


class Driver:
    Failure = RuntimeError

    def __init__(self, tools, bare=False, **options):
        tools = [tool if isinstance(tool, FunctionTool) else function_tool(tool) for tool in tools]
        model = ScriptedModel([ModelStep.respond(respond)] * 40)
        self.agent = Agent(name="shop", model=model, tools=tools if bare else guarded_tools(tools, **options))
        self.config = RunConfig(tracing_disabled=True)

    async def run(self, script):
        return await self.advance(json.dumps(script))

    async def resume(self, paused, approve, **options):
        state = await RunState.from_string(self.agent, paused.state)
        for item in state.get_interruptions():
            (state.approve if approve else state.reject)(item, **options)
        return await self.advance(state)

    async def advance(self, given):
        result = await Runner.run(self.agent, given, run_config=self.config)
        if result.interruptions:
            return Paused([item.call_id for item in result.interruptions], result.to_state().to_string())
        return Done(json.loads(result.final_output))
