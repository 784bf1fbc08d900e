"""A server on the Python SDK, with what the conformance suite asks of one. Usage: sdk_server.py [http]"""

import socket
import sys
from typing import Annotated

import anyio
import mcp_types as types
import uvicorn
from mcp.server.mcpserver import Audio, Context, Image, MCPServer
from pydantic import BaseModel, Field

server = MCPServer("fixture", version="1", log_level="ERROR")
read = server.tool(
    description="A read", annotations=types.ToolAnnotations(read_only_hint=True, open_world_hint=False)
)
IMAGE = Image(data=b"\x89PNG", format="png")
NAME_FORM = {"type": "object", "properties": {"name": {"type": "string"}}, "required": ["name"]}


class Person(BaseModel):
    username: str
    email: str


def embedded(uri):
    resource = types.TextResourceContents(uri=uri, mime_type="text/plain", text="Embedded")
    return types.EmbeddedResource(resource=resource)


def question(key, state=None):
    form = types.ElicitRequestFormParams(message="Who?", requested_schema=NAME_FORM)
    return types.InputRequiredResult(
        input_requests={key: types.ElicitRequest(params=form)}, request_state=state
    )


@read
def test_simple_text() -> str:
    return "Simple text"


@read
def test_image_content():
    return IMAGE


@read
def test_audio_content():
    return Audio(data=b"RIFF", format="wav")


@read
def test_embedded_resource():
    return embedded("test://embedded-resource")


@read
def test_multiple_content_types():
    return ["Text", IMAGE, embedded("test://mixed-content-resource")]


@read
def test_error_handling() -> str:
    raise ValueError("On purpose")


@read
async def test_tool_with_logging(ctx: Context) -> str:
    for step in range(3):
        await ctx.info(f"Step {step}")
        await anyio.sleep(0.02)
    return "Logged"


@read
async def test_tool_with_progress(ctx: Context) -> str:
    for done in (0, 50, 100):
        await ctx.report_progress(done, 100)
        await anyio.sleep(0.02)
    return "Done"


@read
async def test_sampling(prompt: str, ctx: Context) -> str:
    message = types.SamplingMessage(role="user", content=types.TextContent(text=prompt))
    reply = await ctx.session.create_message([message], max_tokens=9, related_request_id=ctx.request_id)
    return f"LLM response: {reply.content.text}"


@read
async def test_elicitation(message: str, ctx: Context) -> str:
    return f"User response: {await ctx.elicit(message, Person)}"


@read
async def test_trigger_tool_change(ctx: Context) -> str:
    await ctx.notify_tools_changed()
    return "Changed"


@read
def test_custom_headers(region: Annotated[str, Field(json_schema_extra={"x-mcp-header": "Region"})]) -> str:
    return region


@server.tool(description="A write that needs input")
def test_input_required_result_elicitation(ctx: Context) -> str | types.InputRequiredResult:
    return "Hello" if "user_name" in (ctx.input_responses or {}) else question("user_name")


@read
def test_input_required_result_request_state(ctx: Context) -> str | types.InputRequiredResult:
    return "state-ok" if ctx.request_state else question("confirm", "first")


@read
def test_input_required_result_tampered_state(ctx: Context) -> str | types.InputRequiredResult:
    return "Accepted" if ctx.request_state else question("confirm", "first")


@read
def test_input_required_result_multi_round(ctx: Context) -> str | types.InputRequiredResult:
    rounds = {None: question("step1", "one"), "one": question("step2", "two")}
    return rounds.get(ctx.request_state, "Finished")


@server.resource("test://static-text", description="Text", mime_type="text/plain")
def static_text() -> str:
    return "Static text"


@server.resource("test://static-binary", description="Bytes", mime_type="image/png")
def static_binary() -> bytes:
    return b"\x89PNG"


@server.resource("test://template/{id}/data", description="A template")
def template(id: str) -> str:
    return f"Data for {id}"


@server.prompt(description="No arguments")
def test_simple_prompt() -> str:
    return "A simple prompt"


@server.prompt(description="Two arguments")
def test_prompt_with_arguments(arg1: str, arg2: str) -> str:
    return f"arg1='{arg1}', arg2='{arg2}'"


@server.completion()
async def complete(ref, argument, context):
    return types.Completion(values=["paris"])


if sys.argv[1:] == ["http"]:
    listener = socket.create_server(("127.0.0.1", 0))
    print(f"http://127.0.0.1:{listener.getsockname()[1]}/mcp", file=sys.stderr, flush=True)
    config = uvicorn.Config(server.streamable_http_app(), log_level="error", timeout_graceful_shutdown=1)
    uvicorn.Server(config).run([listener])
else:
    server.run()
