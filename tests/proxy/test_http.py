"""The proxy's own HTTP side, and HTTP servers that fail."""

import http.client
import http.server
import json
import threading
from urllib.parse import urlsplit

import pytest

BOUND = ("--reference", "pay-once", "--param", "to=ann")
VERSION = "io.modelcontextprotocol/protocolVersion"
META = {VERSION: "2026-07-28", "io.modelcontextprotocol/clientCapabilities": {}}
LOST = b'{"jsonrpc": "2.0", "id": %s, "error": {"code": -32000, "message": "lost"}}'


def send(url, body, headers, method="POST"):
    connection = http.client.HTTPConnection(urlsplit(url).netloc, timeout=30)
    headers = {"Content-Type": "application/json", "Connection": "close"} | headers
    connection.request(
        method, "/mcp", body if body is None or isinstance(body, str) else json.dumps(body), headers
    )
    return connection.getresponse()


def pay(url, to="ann", meta=None, **headers):
    params = {"name": "pay", "arguments": {"to": to}, "_meta": META | (meta or {})}
    mirrored = {"MCP-Protocol-Version": "2026-07-28", "Mcp-Method": "tools/call", "Mcp-Name": "pay"}
    given = {name.replace("_", "-"): value for name, value in headers.items()}
    return send(url, {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params}, mirrored | given)


def ran(response):
    return not json.load(response)["result"].get("isError")


def session(url):
    hello = {"jsonrpc": "2.0", "id": 0, "method": "initialize", "params": {"protocolVersion": "2025-11-25"}}
    return {
        "Mcp-Session-Id": send(url, hello, {}).headers["Mcp-Session-Id"],
        "MCP-Protocol-Version": "2025-11-25",
    }


def event(response):
    lines = iter(lambda: response.readline().decode().rstrip("\n"), "")
    fields = {name: value.strip() for name, _, value in (line.partition(":") for line in lines)}
    return event(response) if "" in fields else fields


def call(**meta):
    params = {"name": "pay", "arguments": {"to": "ann"}, "_meta": meta}
    return {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params}


def test_web_pages_and_mismatched_headers_are_refused(rig):
    url = rig.listen(*BOUND)
    assert urlsplit(url).hostname == "127.0.0.1"
    for origin in ["https://evil.example", "http://localhost.evil.example", "null"]:
        assert pay(url, Origin=origin).status == 403
    assert pay(url, Host="evil.example").status == 403
    assert pay(url, Content_Type="text/plain").status == 415
    assert json.load(pay(url, Mcp_Name="look"))["error"]["code"] == -32020
    assert send(url, [call()], session(url)).status == 400
    assert rig.calls() == []
    assert ran(pay(url, Origin="http://localhost:6274"))


def test_a_token_is_needed_once_it_is_set(rig):
    url = rig.listen(*BOUND, env={"PATHGATE_TOKEN": "secret"})
    assert pay(url).status == pay(url, Authorization="Bearer secre").status == 401
    assert ran(pay(url, Authorization="Bearer secret"))


def test_a_header_binds_a_task(rig):
    url = rig.listen()
    binding = json.dumps({"run": "r", "reference": "pay-once", "params": {"to": "ann"}})
    assert [ran(pay(url, to, Pathgate_Binding=binding)) for to in ("eve", "ann", "ann")] == [
        False,
        True,
        False,
    ]


def test_a_new_session_does_not_restart_the_task(rig):
    url = rig.listen(*BOUND)
    first, second = (send(url, call(), session(url)).read() for _ in range(2))
    assert (b"step_used" in first, b"step_used" in second) == (False, True)
    assert not ran(pay(url))


def test_a_call_inside_a_body_of_several_lines_stays_data(rig):
    url = rig.listen(*BOUND)
    body = '{"id": 1, "method": "ping", "params": {"a":\n' + json.dumps(call()) + "\n}}"
    assert b'"result"' in send(url, body, session(url)).read()
    assert rig.calls() == []


def test_a_broken_stream_is_resumed_and_a_deleted_session_is_gone(rig):
    url = rig.listen(*BOUND)
    headers = session(url)
    with send(url, call(script="hold", progressToken=5), headers) as broken:
        primed = event(broken)
    resumed = send(url, None, headers | {"Last-Event-ID": primed["id"]}, "GET")
    assert json.loads(event(resumed)["data"])["params"]["progressToken"] == 5
    assert send(url, None, headers, "DELETE").status == 200
    assert send(url, call(), headers).status == 404


def test_sessions_that_nobody_ends_make_room(rig):
    # The shell answers a handshake, and starts faster than Python.
    url = rig.listen(server=["sh", "-c", """read line; echo '{"id":1,"result":{}}'; read line"""])
    sessions = [session(url) for _ in range(257)]
    assert [send(url, None, it, "DELETE").status for it in sessions[:2]] == [404, 200]


def test_stateless_clients_get_their_own_progress_and_cancel_by_hanging_up(rig):
    url = rig.listen("--reference", "pay-many")
    streams = [pay(url, to, {"script": "hold", "progressToken": 1}) for to in ("ann", "bob")]
    for stream in streams:
        assert json.loads(event(stream)["data"])["params"]["progressToken"] == 1
    streams[1].close()
    rig.wait_until(lambda: rig.received()[-1]["method"] == "notifications/cancelled")
    assert rig.received()[-1]["params"]["requestId"] == rig.received()[-2]["id"]


@pytest.mark.parametrize(
    ("status", "kind", "body", "cause"),
    [
        (502, "text/html", b"<h1>Bad gateway</h1>", "HTTP 502"),
        (200, "text/event-stream", b": nothing\r\n\r\n", "closed its stream with no reply"),
        (504, "application/json", b'{"error": "upstream request timeout"}', "HTTP 504"),
        (500, "application/json", b'{"error": {"code": 500, "message": "oops"}}', "HTTP 500"),
        (200, "text/event-stream", b'data: {"error": "timeout"}\n\n', "no JSON-RPC error"),
        (400, "application/json", LOST % b"null", "lost"),
        (504, "application/json", LOST % b"OUR_ID", "lost"),
    ],
)
def test_a_failing_http_server_gets_the_write_once(rig, status, kind, body, cause):
    posts = []

    class Handler(http.server.BaseHTTPRequestHandler):
        def do_POST(self):
            request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            posts.append((self.headers["Mcp-Method"], self.headers["Authorization"]))
            self.send_response(status)
            self.send_header("Content-Type", kind)
            self.end_headers()
            self.wfile.write(body.replace(b"OUR_ID", b"%d" % request["id"]))

    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        entry = {
            "url": f"http://127.0.0.1:{server.server_port}/",
            "headers": {"Authorization": "${UNSET:-key}"},
        }
        wire = rig.wire(*BOUND, era="stateless", server={"remote": entry})
        reply = wire.request("tools/call", name="pay", arguments={"to": "ann"})
        assert reply["jsonrpc"] == "2.0"
        told = reply["error"]["message"] if "error" in reply else reply["result"]["content"][0]["text"]
        assert cause in told
        assert wire.code("pay", to="ann") == "step_used"
        server.shutdown()
    assert posts.count(("tools/call", "key")) == 1
