"""The HTTP contract, as a host and an approver use it."""

import json
import resource
import select
import socket
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from urllib.parse import quote

import jsonschema
import pytest


def test_a_step_is_allowed_once(service):
    run = service.start()
    assert service.check(run, "c0", "pay", to="eve", amount=5)["code"] == "argument"
    allowed = service.check(run, "c1", "pay", to="ann", amount=5)
    assert (allowed["verdict"], allowed["code"], allowed["may_run"]) == ("allow", "on_path", True)
    assert service.check(run, "c1", "pay", to="ann", amount=5).text == allowed.text
    assert service.send("POST", f"{run}/calls/c1/outcome", {"result": None}).status == 200
    assert service.send("POST", f"{run}/calls/c1/outcome", {"result": None}).status == 409
    denied = service.check(run, "c1", "pay", to="ann", amount=5)
    assert (denied["verdict"], denied["code"]) == ("deny", "step_used")
    assert denied["reason"] and denied["message"]
    assert service.send("GET", run)["status"] == "deviates"


def test_an_error_outcome_makes_the_next_try_an_ask(service):
    run = service.start()
    service.check(run, "c1", "pay", to="ann", amount=5)
    service.send("POST", f"{run}/calls/c1/outcome", {"error": {"code": "timeout"}})
    assert service.check(run, "c2", "pay", to="ann", amount=5)["code"] == "retry"


@pytest.mark.parametrize("call_id", [None, "", "a/b c?%é"])
def test_any_call_can_be_addressed(service, call_id):
    run = service.start()
    given = service.check(run, call_id, "pay", to="ann", amount=5)["call_id"]
    assert given == call_id or not call_id
    assert service.check(run, None, "pay", to="ann", amount=5)["code"] == "step_used"
    assert service.send("POST", f"{run}/calls/{quote(given, safe='')}/outcome", {"result": 1}).status == 200


@pytest.mark.parametrize(
    "args", ['{"to":"eve","to":"ann","amount":5}', "null", '"{}"', "[" * 9999 + "]" * 9999]
)
def test_unreadable_arguments_are_denied(service, args):
    reply = service.send("POST", f"{service.start()}/calls", f'{{"tool":"pay","args":{args}}}')
    assert (reply["verdict"], reply["code"]) == ("deny", "invalid_call")


def test_the_user_can_speak_again(service):
    run = service.start("pay-named")
    assert service.check(run, "c1", "pay", to="bob")["verdict"] == "deny"
    service.send("POST", f"{run}/request", {"text": "It goes to bob."})
    assert service.check(run, "c2", "pay", to="bob")["verdict"] == "allow"


def test_a_named_run_is_resumed_only_for_the_same_task(service):
    assert service.start(id="t7") == service.start(id="t7") == "/v1/runs/t7"
    assert service.send("POST", "/v1/runs", {"id": "t7", "reference": "pay-named"}).status == 409


def test_observing_blocks_nothing_and_asks_nobody(service):
    decision = service.check(service.start(mode="observe"), "w", "wipe")
    assert (decision["verdict"], decision["may_run"]) == ("ask", True)
    assert service.send("GET", "/v1/approvals", token=service.APPROVER)["calls"] == []


def test_bad_requests_name_their_cause(service):
    run = service.start()
    service.check(run, "c1", "read_mail")
    for path, body, status, cause in [
        ("/v1/runs", {"reference": "pay-an"}, 400, "pay-ann"),
        ("/v1/runs", {"reference": "pay-ann"}, 400, "amount"),
        ("/v1/runs", "", 400, "JSON object"),
        ("/v1/runs", b'{"request": "\xff"}', 400, "bad body"),
        ("/v1/runs/none/calls", {"tool": "pay"}, 404, "no run"),
        ("/v1/runs/%FF/calls", {"tool": "pay"}, 400, "UTF-8"),
        (f"{run}/calls", {"tool": "pay", "arguments": {}}, 400, "arguments"),
        (f"{run}/calls", '{"tool": "read_mail", "tool": "pay"}', 400, "duplicate"),
        (f"{run}/calls/c2/outcome", {"result": 1}, 404, "no call"),
        (f"{run}/calls/c1/outcome", {}, 400, "either"),
        (f"{run}/calls/c1/outcome", {"result": 1, "error": "x"}, 400, "both"),
        (f"{run}/calls/c1/outcome", {"result": 1, "call": 7}, 409, "another call"),
        ("/v2/runs", {}, 404, "no such path"),
    ]:
        reply = service.send("POST", path, body)
        assert reply.status == status and cause in reply["error"], (path, body, reply.text)


def test_every_operation_demands_the_token_that_its_document_names(service):
    tokens = {"host": service.HOST, "approver": service.APPROVER}
    unguarded = []
    for template, operations in service.send("GET", "/openapi.json", token=None)["paths"].items():
        path = template.format(run="r", call_id="c")
        for method, operation in operations.items():
            roles = {role for scheme in operation.get("security", []) for role in scheme}
            if not roles:
                unguarded.append(path)
                assert service.send(method.upper(), path, token=None).status == 200
                continue
            for token in (None, "wrong", service.HOST[:-1]):
                assert service.send(method.upper(), path, token=token).status == 401
            for role, token in tokens.items():
                reply = service.send(method.upper(), path, token=token)
                assert (reply.status == 403) == (role not in roles) and "openapi.json" not in reply.text
    assert unguarded == ["/healthz", "/readyz"]


def test_replies_fit_the_document(service):
    document = json.loads(service.send("GET", "/openapi.json").text)
    run = service.start()
    for method, template, reply in [
        ("post", "/v1/runs/{run}/calls", service.check(run, "w", "wipe")),
        ("get", "/v1/approvals", service.send("GET", "/v1/approvals", token=service.APPROVER)),
        ("post", "/v1/runs/{run}/calls/{call_id}/approval", service.answer(run, "w", True)),
        ("get", "/v1/runs/{run}", service.send("GET", run)),
        ("get", "/v1/runs/{run}", service.send("GET", "/v1/runs/none")),
    ]:
        responses = document["paths"][template][method]["responses"]
        schema = responses.get(str(reply.status), responses["default"])["content"]["application/json"][
            "schema"
        ]
        jsonschema.validate(json.loads(reply.text), schema | {"components": document["components"]})


def test_only_the_approver_approves_and_only_once(service):
    run = service.start()
    assert service.check(run, "w", "wipe")["verdict"] == "ask"
    assert service.send("POST", f"{run}/calls/w/approval", {"approve": True}).status == 403
    [waiting] = service.send("GET", "/v1/approvals", token=service.APPROVER)["calls"]
    assert (waiting["call_id"], waiting["tool"], waiting["request"]) == ("w", "wipe", "Pay.")

    approved = service.answer(run, "w", True, by="Ann")
    assert (approved["verdict"], approved["answer"]["by"]) == ("allow", "Ann")
    assert service.answer(run, "w", True).status == 409
    assert service.check(run, "w", "wipe")["verdict"] == "allow"
    assert service.check(run, "w2", "wipe")["code"] == "step_used"
    assert service.answer(run, "w2", True).status == 409


def test_an_approval_checks_that_the_step_is_still_open(service):
    run = service.start()
    service.check(run, "a", "wipe"), service.check(run, "b", "wipe")
    assert [service.answer(run, call_id, True)["may_run"] for call_id in "ab"] == [True, False]


def test_an_answer_does_not_pass_to_a_later_call_with_the_same_id(service):
    run = service.start()
    seen = service.check(run, "w", "wipe")["call"]
    assert service.send("DELETE", f"{run}/calls/w")["answer"]["by"] == "(host)"
    assert service.check(run, "w", "wipe")["verdict"] == "ask"
    assert service.answer(run, "w", True, call=seen).status == 409


@pytest.mark.parametrize(("approve", "verdict"), [(True, "allow"), (False, "deny")])
def test_a_host_waits_for_an_answer_given_through_another_replica(serve, approve, verdict):
    one, two = serve(), serve()
    run = one.start()
    one.check(run, "w", "wipe")
    assert one.send("GET", f"{run}/calls/w?wait=0.05")["verdict"] == "ask"
    with ThreadPoolExecutor() as pool:
        waited = pool.submit(one.send, "GET", f"{run}/calls/w?wait=50")
        two.answer(run, "w", approve)
        assert (waited.result()["verdict"], waited.result()["may_run"]) == (verdict, approve)


def test_an_ask_expires_though_nobody_looks(serve):
    service = serve("--ask-expiry", "100ms")
    run = service.start()
    service.check(run, "w", "wipe")
    service.until("/metrics", lambda reply: 'pathgate_answers_total{answer="expired"} 1' in reply.text)
    assert service.answer(run, "w", True).status == 409
    expired = service.send("GET", f"{run}/calls/w")
    assert (expired["verdict"], expired["answer"]["by"]) == ("deny", "(expired)")


def test_a_large_result_is_taken_and_a_larger_body_refused(service):
    run = service.start()
    service.check(run, "r", "read_mail")
    assert service.send("POST", f"{run}/calls/r/outcome", {"result": "x" * (33 << 20)}).status == 413
    assert service.send("POST", f"{run}/calls/r/outcome", iter([b" " * (1 << 20)] * 33)).status == 413
    assert service.send("POST", f"{run}/calls/r/outcome", {"result": "x" * (10 << 20)}).status == 200


def test_overload_is_refused_and_passes(service):
    """Nine unfinished bodies of 30 MiB do not fit in the 256 MiB that all bodies share."""
    head = f"POST /v1/runs HTTP/1.1\r\nHost: x\r\nAuthorization: Bearer {service.HOST}\r\n"
    head += f"Content-Length: {32 << 20}\r\n\r\n"
    uploads = [socket.create_connection(("127.0.0.1", service.port)) for _ in range(9)]
    for upload in uploads:
        upload.sendall(head.encode() + b" " * (30 << 20))
    refused, _, _ = select.select(uploads, [], [], 60)
    response = refused[0].recv(1000)
    assert response.startswith(b"HTTP/1.1 503") and b"retry-after: 1" in response
    for upload in uploads:
        upload.close()
    assert service.check(service.start(), "c", "read_mail")["verdict"] == "allow"


@pytest.mark.parametrize(
    "odd", [r'"cut \ud83d"', "[" * 200 + "]" * 200, "1e9999"], ids=["cut", "deep", "huge"]
)
def test_an_outcome_past_the_parser_still_replaces_the_read_before(rules, serve, odd):
    rules.write_text(rules.read_text().replace("trusted: [id]", "trusted: [account]"))
    service = serve()
    stale, fresh = service.start("pay-bill"), service.start("pay-bill")
    for run in (stale, fresh):
        service.check(run, "r1", "read_mail")
        service.send("POST", f"{run}/calls/r1/outcome", {"result": {"account": "old"}})
    service.check(stale, "r2", "read_mail")
    body = f'{{"result": {{"account": "new", "note": {odd}}}}}'
    assert service.send("POST", f"{stale}/calls/r2/outcome", body).status == 200
    assert not service.check(stale, "p", "pay", to="old")["may_run"]
    assert service.check(fresh, "p", "pay", to="old")["may_run"]
    assert service.send("POST", f"{fresh}/calls/p/outcome", f'{{"error": {odd}}}').status == 200


@pytest.mark.parametrize(
    ("body", "status"),
    [
        pytest.param(lambda: {"result": "x" * (33 << 20)}, 413, id="large"),
        pytest.param(lambda: '{"result": {"account": "new", "rate": NaN}}', 400, id="nan"),
        pytest.param(lambda: b'{"result": "caf\xe9"}', 400, id="latin-1"),
        pytest.param(lambda: {"results": "new"}, 400, id="misspelt"),
        pytest.param(lambda: {"result": "new", "error": "partly"}, 400, id="both"),
    ],
)
def test_an_outcome_that_is_refused_leaves_no_stale_read_in_force(rules, serve, body, status):
    rules.write_text(rules.read_text().replace("trusted: [id]", "trusted: [account]"))
    service, other = serve(), serve()
    run = service.start("pay-bill")

    def read(id, body):
        service.check(run, id, "read_mail")
        return service.send("POST", f"{run}/calls/{id}/outcome", body)

    # A first read replaces nothing, so its outcome can be sent again.
    assert read("r1", body()).status == status
    assert read("r1", {"result": {"account": "old"}}).status == 200
    refused = read("r2", body())
    assert refused.status == status and "recorded as unreadable" in refused["error"]
    assert other.check(run, "p", "pay", to="old")["code"] == "argument"
    assert read("r3", {"result": {"account": "new"}}).status == 200
    assert other.check(run, "p", "pay", to="new")["may_run"]
    # Nobody knows whether this write succeeded.
    assert service.send("POST", f"{run}/calls/p/outcome", body()).status == status
    assert service.send("GET", f"{run}/calls/p")["open"]


@pytest.mark.parametrize(
    ("sent", "recorded"),
    [
        ({"result": 1, "error": False}, {"result": 1}),
        ({"result": None, "error": False}, {"result": None}),
        ({"result": 1, "error": None}, {"result": 1}),
        ({"result": None, "error": True}, {"error": "true"}),
        ({"error": {"code": 7}}, {"error": '{"code":7}'}),
        ({"error": False}, {}),
    ],
)
def test_an_outcome_is_read_as_in_a_trace(service, sent, recorded):
    run = service.start()
    service.check(run, "r", "read_mail")
    assert service.send("POST", f"{run}/calls/r/outcome", sent).status == (200 if recorded else 400)
    [call] = service.send("GET", f"{run}/trace")["calls"]
    assert {key: call[key] for key in ("result", "error") if key in call} == recorded


@pytest.mark.parametrize("payees", [("ann", "eve"), ("eve", "ann")])
def test_an_error_under_a_shared_id_frees_no_step_unless_it_names_the_call(rules, serve, payees):
    rules.write_text(rules.read_text().replace("pay: {effect: write,", "pay: {effect: write, atomic: true,"))
    first, second = serve(), serve()
    run = first.start()
    calls = {to: first.check(run, "1", "pay", to=to, amount=5)["call"] for to in payees}
    for service in (first, second):
        for named in ({}, {"call": calls["eve"]}):
            assert service.send("POST", f"{run}/calls/1/outcome", {"error": "denied"} | named).status == 409
    assert first.check(run, "2", "pay", to="ann", amount=5)["code"] == "step_used"
    assert first.send("POST", f"{run}/calls/1/outcome", {"error": "x", "call": calls["ann"]}).status == 200
    assert first.check(run, "3", "pay", to="ann", amount=5)["verdict"] == "allow"


def test_too_many_requests_under_way_are_refused(service):
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (max(soft, 4096), hard))
    run = service.start()
    head = f"POST /v1/runs HTTP/1.1\r\nHost: x\r\nAuthorization: Bearer {service.HOST}\r\n"
    with ExitStack() as held:
        for _ in range(2048):
            slow = held.enter_context(socket.create_connection(("127.0.0.1", service.port), timeout=60))
            slow.sendall(f"{head}Content-Length: 2\r\nExpect: 100-continue\r\n\r\n".encode())
            assert slow.recv(100).startswith(b"HTTP/1.1 100")
        refused = service.check(run, "c1", "pay", to="ann", amount=5)
        assert (refused.status, refused.headers["Retry-After"]) == (503, "1")
        assert service.send("GET", "/healthz").status == 200
    service.until(run, lambda reply: reply.status == 200)
    assert service.check(run, "c2", "pay", to="ann", amount=5)["verdict"] == "allow"
