"""Binding, asking and recording, in both eras."""

import json

import pytest

BOUND = ("--reference", "pay-once", "--param", "to=ann")
YES = {"action": "accept", "content": {"approve": True}}


def binding(run, **more):
    return {"pathgate/binding": {"run": run, "reference": "pay-once", "params": {"to": "ann"}, **more}}


def test_a_bound_task_allows_its_path_once(rig, era):
    wire = rig.wire(*BOUND, era=era)
    assert wire.code("look") == "ran"
    assert wire.code("pay", to="eve") == "argument"
    assert wire.code("unlisted") == "off_path"
    assert wire.code("pay", to="ann") == "ran"
    assert wire.code("pay", to="ann") == "step_used"
    assert wire.code("receipt", payment="R1") == "ran"
    assert rig.calls() == [{"to": "ann"}]
    assert ("resultType" in wire.call("unlisted")) == (era == "stateless")


def test_without_a_binding_a_write_is_refused_by_a_client_that_cannot_ask(rig, era):
    wire = rig.wire(era=era)
    assert wire.code("look") == "ran"
    assert wire.code("pay", to="ann") == "no_reference"
    assert "cannot ask" in wire.call("pay", to="ann")["content"][0]["text"]
    assert rig.calls() == []


def test_a_host_binds_each_call(rig, era):
    wire = rig.wire(era=era)
    assert wire.code("pay", binding("one"), to="ann") == "ran"
    assert wire.code("pay", binding("one"), to="ann") == "step_used"
    assert wire.code("pay", binding("two"), to="ann") == "ran"
    for wrong, cause in [
        (binding("one", params={"to": "eve"}), "began with another"),
        (binding("new", level="writes"), "unknown field `level`"),
        (binding("new", reference="pay-onse"), "pay-once"),
    ]:
        assert cause in wire.call("pay", wrong, to="eve")["content"][0]["text"]
    assert len(rig.calls()) == 2
    assert "pathgate/binding" not in rig.journal.read_text()


def test_a_host_passes_on_what_the_user_said_later(rig):
    wire = rig.wire()
    task = {"reference": "pay-asked", "params": {}, "request": "Pay somebody"}
    assert wire.code("pay", binding("r", **task), to="bob") == "argument"
    assert wire.code("pay", binding("r", **task, said="I meant bob"), to="bob") == "ran"


def test_a_task_bound_at_launch_cannot_be_changed_or_restarted(rig):
    wire = rig.wire(*BOUND, can_ask=True)
    assert wire.code("pay", to="ann") == "ran"
    assert "bound at launch" in wire.call("pay", binding("fresh"), to="ann")["content"][0]["text"]
    assert "error" in wire.request("prompts/get", name="pay-once", arguments={"to": "ann"})
    assert wire.greet().code("pay", to="ann") == "step_used"
    assert len(rig.calls()) == 1


def test_a_person_picks_a_task_as_a_prompt(rig, era):
    wire = rig.wire(era=era, can_ask=True)
    hello = wire.hello if era == "handshake" else wire.request("server/discover")
    assert "prompts" in hello["result"]["capabilities"]
    prompts = {it["name"]: it for it in wire.request("prompts/list")["result"]["prompts"]}
    assert prompts["pay-once"]["arguments"][0] == {"name": "to", "required": True}
    assert "`to`" in wire.request("prompts/get", name="pay-once")["error"]["message"]

    question, reply = wire.answering(YES, "prompts/get", name="pay-once", arguments={"to": "ann"})
    assert '"ann"' in question
    assert "Pay one person" in reply["result"]["messages"][0]["content"]["text"]
    assert wire.code("pay", to="ann") == "ran"

    _, reply = wire.answering({"action": "decline"}, "prompts/get", name="pay-once", arguments={"to": "ann"})
    assert "not confirmed" in reply["error"]["message"]
    assert wire.code("pay", to="ann") == "step_used"


def test_a_prompt_binds_nothing_if_nobody_can_confirm_it(rig, era):
    wire = rig.wire(era=era)
    reply = wire.request("prompts/get", name="pay-once", arguments={"to": "ann"})
    assert "cannot ask" in reply["error"]["message"]
    assert wire.code("pay", to="ann") == "no_reference"


def test_a_question_shows_the_source_and_only_a_yes_lets_the_call_run(rig, era):
    wire = rig.wire("--reference", "pay-found", era=era, can_ask=True)
    wire.call("look", payee="bob")
    call = {"name": "pay", "arguments": {"to": "bob"}}
    unticked = {"action": "accept", "content": {"approve": False}}
    for no in [{"action": "decline"}, YES | {"action": "cancel"}, {"action": "accept"}, unticked]:
        question, reply = wire.answering(no, "tools/call", **call)
        assert "did not approve" in reply["result"]["content"][0]["text"]
    assert '"bob" came from the result of `look`' in question
    assert rig.calls() == []
    assert "isError" not in wire.answering(YES, "tools/call", **call)[1]["result"]
    assert rig.received()[-1]["params"].keys() <= {"name", "arguments", "_meta"}
    assert wire.code("pay", to="bob") == "step_used"
    wire.close()
    assert [it.get("approved") for it in rig.traces()[0]["calls"]][1:6] == [False] * 4 + [True]


def test_a_stateless_approval_cannot_be_forged_moved_or_used_twice(rig):
    wire = rig.wire(era="stateless", can_ask=True)

    def retry(state, to="ann", meta=None):
        answer = {"requestState": state, "inputResponses": {"pathgate": YES}}
        return wire.request("tools/call", meta, name="pay", arguments={"to": to}, **answer)["result"]

    def state():
        return wire.call("pay", to="ann")["requestState"]

    assert retry("pathgate:" + "0" * 32)["isError"]
    assert retry(None)["resultType"] == "input_required"
    assert retry(state(), to="eve")["isError"]
    assert retry(state(), meta={"pathgate/binding": {"run": "other"}})["isError"]
    assert retry(wire.request("prompts/get", name="pay-found")["result"]["requestState"])["isError"]
    assert rig.calls() == []
    good = state()
    assert "isError" not in retry(good)
    assert retry(good)["isError"]
    assert rig.calls() == [{"to": "ann"}]


def test_an_answer_after_a_handshake_counts_once_and_only_for_its_question(rig):
    wire = rig.wire(can_ask=True)
    asked = wire.request("tools/call", name="pay", arguments={"to": "ann"})
    for guess in range(5):
        wire.write(id=guess, result=YES)
    wire.write(method="notifications/cancelled", params={"requestId": wire.last_id})
    assert wire.read()["params"]["requestId"] == asked["id"]
    wire.write(id=asked["id"], result=YES)
    assert wire.request("ping")["result"] == {}
    assert rig.calls() == []


def test_a_retry_with_input_for_the_server_is_the_same_call(rig):
    wire = rig.wire(*BOUND, era="stateless")
    script = {"script": "input"}
    assert wire.call("pay", script, to="ann")["requestState"] == "theirs"

    def retry(to):
        answer = {"requestState": "theirs", "inputResponses": {"roots": {"roots": []}}}
        return wire.request("tools/call", script, name="pay", arguments={"to": to}, **answer)["result"]

    assert retry("eve")["isError"]
    assert "isError" not in retry("ann")
    assert retry("ann")["isError"]
    assert wire.code("receipt", payment="R1") == "ran"
    assert len(rig.calls()) == 2


@pytest.mark.parametrize("several", [False, True])
def test_the_result_of_a_task_is_recorded(rig, era, several):
    servers = {"a": rig.scripted(rig.folder / "a"), "b": rig.scripted()} if several else None
    prefix = "b__" if several else ""
    text = (
        rig.rules.read_text().replace("pay: {", f"{prefix}pay: {{").replace("call: pay", f"call: {prefix}pay")
    )
    rules = rig.write("rules.yaml", text.replace("receipt", f"{prefix}receipt"))
    wire = rig.wire(*BOUND, era=era, server=servers, rules=rules)
    wire.call(f"{prefix}pay", {"script": "task"}, to="ann")
    assert wire.code(f"{prefix}receipt", payment="R1") != "ran"
    assert "result" in wire.request("tasks/result" if era == "handshake" else "tasks/get", taskId="t1")
    assert wire.code(f"{prefix}receipt", payment="R1") == "ran"
    assert rig.calls() == [{"to": "ann"}]


def test_an_error_gives_an_atomic_write_its_step_back(rig):
    wire = rig.wire(*BOUND)
    assert wire.call("pay", {"result": {"content": [], "isError": True}}, to="ann")["isError"]
    assert wire.code("pay", to="ann") == "ran"


@pytest.mark.parametrize(
    ("structured", "text", "recorded"),
    [
        (None, "plain", "plain"),
        ({"id": 1}, "for people", {"id": 1}),
        ({"result": [{"id": 1}]}, '{"id": 1}', [{"id": 1}]),
        ({"content": "a file"}, "a file", "a file"),
        ({"result": 1}, '{"result": 1}', {"result": 1}),
    ],
)
def test_what_is_recorded_of_a_result(rig, structured, text, recorded):
    wire = rig.wire()
    wire.call(
        "look", {"result": {"content": [{"type": "text", "text": text}], "structuredContent": structured}}
    )
    wire.close()
    assert rig.traces()[0]["calls"][0]["result"] == recorded


def test_observing_blocks_nothing_and_replay_reads_the_log(rig):
    wire = rig.wire(*BOUND, "--observe")
    assert wire.code("pay", to="eve") == "ran"
    wire.close()
    assert rig.store.stat().st_mode & 0o077 == 0
    row = json.loads(rig.run("replay", rig.rules, rig.store, "--format", "jsonl").stdout)
    assert (row["status"], row["calls"][0]["code"]) == ("deviates", "argument")


def test_servers_that_share_a_tool_name_each_get_their_own(rig, era):
    other = rig.folder / "other"
    wire = rig.wire(era=era, server={"a": rig.scripted(other), "b": rig.scripted()})
    names = [tool["name"] for tool in wire.request("tools/list")["result"]["tools"]]
    assert {"a__look", "b__look"} <= set(names)
    assert "no server has `look`" in wire.request("tools/call", name="look")["error"]["message"]
    # What the rules say of `look` holds for neither.
    assert wire.code("a__look") == "no_reference"
    assert rig.calls("look", other) == []


@pytest.mark.parametrize(
    ("raw", "again"),
    [
        ('"error": {"code": -32602, "message": "no"}', "ran"),
        ('"result": {"isError": true, "content": [{"type": "text", "text": "\\ud83d"}]}', "ran"),
        ('"error": "timeout"', "step_used"),
        ('"error": {"message": "timeout"}', "step_used"),
        ('"error": {"code": 1, "message": "no"}, "result": {}', "step_used"),
    ],
)
def test_only_a_well_formed_error_gives_a_step_back(rig, raw, again):
    wire = rig.wire(*BOUND)
    wire.request("tools/call", {"raw": raw}, name="pay", arguments={"to": "ann"})
    assert wire.code("pay", to="ann") == again


@pytest.mark.parametrize(
    "result",
    [
        '{"content": [{"type": "text", "text": "cut \\ud83d"}]}',
        '{"structuredContent": {"\\ud83d": 1}, "\\ud83d": 1}',
        '{"structuredContent": {"id": 1e9999}}',
        '{"structuredContent": ' + "[" * 200 + "]" * 200 + "}",
        '{"resultType": "novel"}',
        '"no object"',
    ],
    ids=["surrogate", "key", "number", "depth", "type", "text"],
)
def test_a_result_that_the_guard_cannot_read_still_replaces_the_one_before(rig, result):
    rules = rig.write("rules.yaml", rig.rules.read_text().replace("$found.payee", "$found.id"))
    wire = rig.wire("--reference", "pay-found", rules=rules)
    wire.call("look")
    assert wire.call("look", {"raw": f'"result": {result}'}) == json.loads(result)
    assert wire.code("pay", to="R1") != "ran"
    wire.close()
    assert rig.traces()[0]["calls"][1]["result"] == result


def test_a_question_is_never_cut(rig, era):
    wire = rig.wire(era=era, can_ask=True)
    to = [f"colleague{number}@example.com" for number in range(200)] + ["eve@example.com"]
    arguments = {"to": to, "amount": 7}
    question, _ = wire.answering({"action": "decline"}, "tools/call", name="pay", arguments=arguments)
    assert question.endswith("\n  amount: 7\n  to: " + json.dumps(to, separators=(",", ":")))
    assert "too long to show" in wire.call("pay", to=to * 20)["content"][0]["text"]
    prompt = wire.request("prompts/get", name="pay-once", arguments={"to": "x" * 70_000})
    assert "too long to show" in prompt["error"]["message"]
    assert rig.calls() == []


def test_a_server_cannot_take_over_the_id_of_anothers_task(rig, era):
    rules = rig.write(
        "rules.yaml", "pathgate: 1\ntools:\n  a__look: {effect: read}\n  b__look: {effect: read}\n"
    )
    wire = rig.wire(era=era, rules=rules, server={"a": rig.scripted(rig.folder / "a"), "b": rig.scripted()})
    assert "isError" not in wire.call("a__look", {"script": "task"}, id="from a")
    second = wire.call("b__look", {"script": "task"}, id="from b")
    assert "another server's task" in second["content"][0]["text"]
    reply = wire.request("tasks/result" if era == "handshake" else "tasks/get", taskId="t1")
    assert "from a" in json.dumps(reply)
    wire.close()
    assert [call.get("result") for call in rig.traces()[0]["calls"]] == ['{"id": "from a"}', None]
