import asyncio
import json
import uuid

from langchain.agents import create_agent
from langchain_core.language_models.fake_chat_models import GenericFakeChatModel
from langchain_core.messages import AIMessage
from langchain_core.outputs import ChatGeneration, ChatResult
from langchain_core.tools import StructuredTool, ToolException
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.graph import START, MessagesState, StateGraph
from langgraph.prebuilt import tools_condition
from langgraph.types import Command

from frameworks import Done, Paused
from pathgate.langchain import GuardMiddleware, guarded_tool_node


class Model(GenericFakeChatModel):
    def bind_tools(self, tools, **_):
        return self

    def _generate(self, messages, *_, **__):
        turns = json.loads(messages[0].content)[sum(message.type == "ai" for message in messages) :]
        if turns:
            reply = AIMessage(
                "", tool_calls=[{"id": i, "name": name, "args": args} for i, name, args in turns[0]]
            )
        else:
            reply = AIMessage(json.dumps([message.text for message in messages if message.type == "tool"]))
        return ChatResult(generations=[ChatGeneration(message=reply)])


class Driver:
    Failure = ToolException

    def __init__(self, tools, bare=False, **options):
        tools = [StructuredTool.from_function(tool, handle_tool_error=True) for tool in tools]
        self.graph = self.build(Model(messages=iter(())), tools, None if bare else options)

    def build(self, model, tools, options):
        middleware = [] if options is None else [GuardMiddleware(**options)]
        return create_agent(model, tools, middleware=middleware, checkpointer=InMemorySaver())

    async def invoke(self, given, config):
        return await self.graph.ainvoke(given, config)

    async def run(self, script):
        config = {"configurable": {"thread_id": str(uuid.uuid4())}}
        return await self.advance({"messages": [("user", json.dumps(script))]}, config)

    async def resume(self, paused, approve):
        config, asks = paused.state
        decisions = [{"type": "approve" if approve else "reject"}]
        answers = {ask.id: self.answer(decisions, ask) for ask in asks}
        return await self.advance(Command(resume=answers), config)

    def answer(self, decisions, ask):
        return {"decisions": decisions}

    async def advance(self, given, config):
        state = await self.invoke(given, config)
        if asks := state.get("__interrupt__"):
            return Paused([ask.value["call_id"] for ask in asks], (config, asks))
        return Done(json.loads(state["messages"][-1].content))


class SyncDriver(Driver):
    async def invoke(self, given, config):
        return await asyncio.to_thread(self.graph.invoke, given, config)


class GraphDriver(Driver):
    def build(self, model, tools, options):
        graph = StateGraph(MessagesState)
        graph.add_node("model", lambda state: {"messages": [model.invoke(state["messages"])]})
        graph.add_node("tools", guarded_tool_node(tools, **options))
        graph.add_edge(START, "model").add_edge("tools", "model").add_conditional_edges(
            "model", tools_condition
        )
        return graph.compile(checkpointer=InMemorySaver())

    def answer(self, decisions, ask):
        return {"decisions": decisions, "call_id": ask.value["call_id"]}
