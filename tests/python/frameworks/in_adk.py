import json

from google.adk.agents import LlmAgent
from google.adk.apps import App
from google.adk.models import BaseLlm, LlmResponse
from google.adk.runners import InMemoryRunner
from google.genai.types import Content, FunctionCall, FunctionResponse, Part
from google.genai.types import GenerateContentResponseUsageMetadata as Usage

from frameworks import Done, Paused
from pathgate.adk import GuardPlugin


class Model(BaseLlm):
    async def generate_content_async(self, llm_request, stream=False):
        contents = llm_request.contents
        turns = json.loads(contents[0].parts[0].text)[sum(content.role == "model" for content in contents) :]
        if turns:
            parts = [
                Part(function_call=FunctionCall(id=i, name=name, args=args)) for i, name, args in turns[0]
            ]
        else:
            replies = [part.function_response for content in contents for part in content.parts]
            texts = [str(value) for reply in replies if reply for value in reply.response.values()]
            parts = [Part(text=json.dumps(texts))]
        usage = Usage(prompt_token_count=1, candidates_token_count=1)  # ADK warns without it.
        yield LlmResponse(content=Content(role="model", parts=parts), usage_metadata=usage)


class Driver:
    Failure = RuntimeError

    def __init__(self, tools, bare=False, **options):
        agent = LlmAgent(
            name="shop",
            model=Model(model="scripted"),
            tools=tools,
            on_tool_error_callback=lambda error, **_: {"problem": str(error)},
        )
        plugins = [] if bare else [GuardPlugin(**options)]
        self.runner = InMemoryRunner(app=App(name="shop", root_agent=agent, plugins=plugins))

    async def run(self, script):
        session = await self.runner.session_service.create_session(app_name="shop", user_id="ann")
        return await self.advance(session.id, [Part(text=json.dumps(script))])

    async def resume(self, paused, approve):
        session_id, asks = paused.state
        answers = [
            FunctionResponse(id=ask.id, name=ask.name, response={"confirmed": approve}) for ask in asks
        ]
        return await self.advance(session_id, [Part(function_response=answer) for answer in answers])

    async def advance(self, session_id, parts):
        message = Content(role="user", parts=parts)
        events = [
            e async for e in self.runner.run_async(user_id="ann", session_id=session_id, new_message=message)
        ]
        calls = [call for event in events for call in event.get_function_calls()]
        if asks := [call for call in calls if call.name == "adk_request_confirmation"]:
            return Paused([ask.args["originalFunctionCall"]["id"] for ask in asks], (session_id, asks))
        return Done(json.loads(events[-1].content.parts[0].text))
