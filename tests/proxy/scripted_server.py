"""An MCP server on stdio, in either era, that writes down every line it gets and misbehaves on request.

Usage: scripted_server.py JOURNAL
"""

import json
import os
import sys
import time

VERSION = "io.modelcontextprotocol/protocolVersion"
TOOLS = ["look", "pay", "receipt", "misbehave"]

journal = os.open(sys.argv[1], os.O_WRONLY | os.O_APPEND | os.O_CREAT)
tasks = {}
held = []


def send(**fields):
    os.write(1, json.dumps({"jsonrpc": "2.0", **fields}).encode() + b"\n")


def text(value):
    return {"content": [{"type": "text", "text": value}]}


def misbehave(how):
    # A child that outlives its parent, unless somebody ends it.
    if (child := os.fork()) == 0:
        time.sleep(600)
        os._exit(0)
    with open(sys.argv[1] + ".pids", "w") as pids:
        pids.write(f"{os.getpid()} {child}")
    if how == "die":
        os._exit(3)
    if how == "junk":
        os.write(1, b"Traceback \x1b[31m\xff oops\n")
    if how == "hang":
        import signal

        signal.signal(signal.SIGTERM, signal.SIG_IGN)
        time.sleep(600)


def call(request, params):
    """`_meta.script` says how the result is to come. `_meta.raw` is the rest of the reply, as JSON text."""
    arguments, meta = params.get("arguments") or {}, params.get("_meta", {})
    script = meta.get("script")
    result = meta.get("result") or text(json.dumps({"id": "R1", **arguments}))
    if params["name"] == "misbehave":
        return misbehave(arguments["how"])
    if "raw" in meta:
        os.write(1, b'{"jsonrpc": "2.0", "id": %d, %s}\n' % (request["id"], meta["raw"].encode()))
        return None
    if script == "environment":
        return text(os.environ.get(arguments["name"], "unset"))
    if script == "hold":
        held.append(request["id"])
        return send(
            method="notifications/progress", params={"progressToken": meta["progressToken"], "progress": 1}
        )
    if script == "banner":
        os.write(1, b"ready!\n")
    if script == "twice":
        replies = ({"jsonrpc": "2.0", "id": request["id"], "result": it} for it in (result, text("again")))
        os.write(1, "".join(json.dumps(reply) + "\n" for reply in replies).encode())
        return None
    # A key that is no Unicode text must not hide that these are unfinished.
    odd = {"\ud800": 1}
    if script == "input" and "inputResponses" not in params:
        asked = {"roots": {"method": "roots/list"}}
        return {**odd, "resultType": "input_required", "inputRequests": asked, "requestState": "theirs"}
    if script == "task":
        tasks["t1"] = result
        task = {**odd, "taskId": "t1", "status": "working"}
        return {"resultType": "task", **task} if VERSION in meta else {**odd, "task": task}
    return result


def result_of(request, params):
    match request["method"]:
        case "initialize":
            about = {"name": "scripted", "version": "1"}
            return {
                "protocolVersion": params["protocolVersion"],
                "capabilities": {"tools": {}},
                "serverInfo": about,
            }
        case "server/discover":
            return {"supportedVersions": ["2026-07-28"], "capabilities": {"tools": {}}}
        case "tools/list":
            return {"tools": [{"name": name, "inputSchema": {"type": "object"}} for name in TOOLS]}
        case "tools/call":
            return call(request, params)
        case "tasks/result":
            return tasks[params["taskId"]]
        case "tasks/get":
            return {"taskId": params["taskId"], "status": "completed", "result": tasks[params["taskId"]]}
        case "ping":
            return {}
        case "vendor/mirror":
            return {"got": request}
    send(id=request["id"], error={"code": -32601, "message": "unknown method"})


# Text mode on purpose: like the Python SDK, it takes a lone carriage return for the end of a line.
for line in open(0, encoding="utf-8"):  # noqa: SIM115
    os.write(journal, line.encode())
    message = json.loads(line)
    params = message.get("params") or {}
    if message.get("method") == "notifications/cancelled" and params["requestId"] in held:
        if params.get("reason") == "too late":
            send(id=params["requestId"], result=text("done already"))
        else:
            send(id=params["requestId"], error={"code": 0, "message": "Request cancelled"})
    elif "method" in message and "id" in message and (result := result_of(message, params)) is not None:
        if VERSION in params.get("_meta", {}):
            result = {"resultType": "complete", "ttlMs": 0, "cacheScope": "private", **result}
        send(id=message["id"], result=result)
