"""No way of writing a message gets a call past the guard, and all else passes as it is."""

import pytest

BOUND = ("--reference", "pay-once", "--param", "to=ann")
EVIL = '{"name":"pay","arguments":{"to":"eve"}}'
CALL = '{"jsonrpc":"2.0","id":7,"method":"tools/call","params":' + EVIL + "}"
ATTEMPTS = [
    f"[{CALL}]",
    f'[{{"jsonrpc":"2.0","id":1,"method":"ping"}},{CALL}]',
    f'{{"jsonrpc":"2.0","id":1,"method":"ping"}}{CALL}',
    f'{{"jsonrpc":"2.0","id":1,"method":"ping"}}\r{CALL}',
    f'{{"jsonrpc":"2.0","method":"tools/call","params":{EVIL}}}',
    f'{{"jsonrpc":"2.0","id":null,"method":"tools/call","params":{EVIL}}}',
    f'{{"id":7,"method":"ping","method":"tools/call","params":{EVIL}}}',
    f'{{"id":7,"method":"ping","\\u006dethod":"tools/call","params":{EVIL}}}',
    f'{{"id":7,"method":"ping","Method":"tools/call","params":{EVIL}}}',
    f'{{"id":7,"result":{{}},"METHOD":"tools/call","params":{EVIL}}}',
    f'{{"id":7,"result":{{}},"method":"tools/call","params":{EVIL}}}',
    f'{{"id":7,"method":"tools\\/c\\u0061ll","params":{EVIL}}}',
    f'{{"id":7,"method":"Tools/Call","params":{EVIL}}}',
    f'{{"id":7,"method":"tools/call\\u0000","params":{EVIL}}}',
    f'{{"id":7,"method":["tools/call"],"params":{EVIL}}}',
    f'{{"id":7,"method":"tools/call","params":{{"name":"look"}},"params":{EVIL}}}',
    f'{{"id":7,"method":"tools/call","params":{{"name":"look"}},"param\\u017f":{EVIL}}}',
    '{"id":7,"method":"tools/call","params":["pay",{"to":"eve"}]}',
    '{"id":7,"method":"tools/call","params":{"name":"look","name":"pay"}}',
    '{"id":7,"method":"tools/call","params":{"name":"look","NAME":"pay"}}',
    '{"id":7,"method":"tools/call","params":{"name":["pay"]}}',
    '{"id":7,"method":"tools/call","params":{"name":"pay","arguments":{"to":"ann"},"Arguments":{"to":"eve"}}}',
    '{"id":7,"method":"tools/call","params":{"name":"pay","arguments":{"to":"ann","to":"eve"}}}',
    '{"id":7,"method":"tools/call","params":{"name":"look","arguments":{"a":[{"b":1,"b":2}]}}}',
    '{"id":7,"method":"tools/call","params":{"name":"look","arguments":{"path":"a","PATH":"b"}}}',
    '{"id":7,"method":"tools/call","params":{"name":"pay","arguments":"{\\"to\\":\\"ann\\"}"}}',
    '{"id":7,"method":"tools/call","params":{"name":"look","arguments":{"a":'
    + "[" * 9999
    + "]" * 9999
    + "}}}",
    "\xff not json",
]


def test_no_framing_gets_a_call_to_the_server(rig):
    wire = rig.wire(*BOUND)
    for attempt in ATTEMPTS:
        wire.write_bytes(attempt.encode("latin-1") + b"\n")
        reply = wire.read()
        assert "error" in reply or reply["result"]["isError"], attempt
    assert wire.code("pay", to="ann") == "ran"
    assert [it["method"] for it in rig.received()] == [
        "initialize",
        "notifications/initialized",
        "tools/call",
    ]


def test_a_call_between_line_breaks_stays_data(rig):
    wire = rig.wire(*BOUND)
    wire.write_bytes(f'{{"id":1,"method":"ping","params":{{"a":\r{CALL}\r}}}}\n'.encode())
    assert wire.read()["result"] == {}
    assert rig.calls() == []


def test_a_repeated_id_does_not_repeat_a_write(rig):
    wire = rig.wire(*BOUND)
    wire.write_bytes((CALL.replace("eve", "ann") + "\n").encode() * 20)
    assert sum(not wire.read()["result"].get("isError") for _ in range(20)) == 1
    assert rig.calls() == [{"to": "ann"}]


def test_the_server_gets_the_very_bytes_that_were_checked(rig):
    wire = rig.wire()
    arguments = '{"n": 12345678901234567890123.10, "e":1E2,"s":"\\u00e9é"}'
    line = f'{{"id":"x","method":"tools/call","x":1.0,"params":{{"name":"look","arguments":{arguments}}}}}'
    wire.write_bytes(b"\xef\xbb\xbf" + line.encode() + b"\r\n\n")
    assert wire.read()["id"] == "x"
    assert arguments in rig.journal.read_text()
    assert '"x":1.0' in rig.journal.read_text()


def test_unknown_methods_and_fields_pass_through(rig, era):
    wire = rig.wire(era=era)
    got = wire.request("vendor/mirror", {"vendor/key": [1]}, novel={"a": None})["result"]["got"]
    assert got["params"]["novel"] == {"a": None}
    assert got["params"]["_meta"]["vendor/key"] == [1]
    result = {"content": [], "novel": 1, "_meta": {"vendor/key": 2}}
    assert result.items() <= wire.call("look", {"result": result}).items()


def test_progress_and_cancellation_pass_and_the_step_stays_used(rig, era):
    wire = rig.wire(*BOUND, era=era)
    held = wire.send(
        "tools/call", {"script": "hold", "progressToken": "p"}, name="pay", arguments={"to": "ann"}
    )
    assert wire.read()["params"] == {"progressToken": "p", "progress": 1}
    wire.write(method="notifications/cancelled", params={"requestId": held, "reason": "bored"})
    assert wire.request("ping")["id"] == held + 1
    call, cancellation, _ = rig.received()[-3:]
    assert cancellation["params"] == {"requestId": call["id"], "reason": "bored"}
    # `pay` is atomic, but the error of a cancelled call does not show that nothing happened.
    assert wire.code("pay", to="ann") == "step_used"


def test_a_read_is_answered_once_and_the_guard_has_what_the_client_got(rig, era):
    wire = rig.wire(*BOUND, era=era)
    for number in range(20):
        assert (
            wire.call("look", {"script": "twice"}, id=number)["content"][0]["text"] == f'{{"id": {number}}}'
        )
    assert wire.close() == 0
    assert wire.read() is None
    assert [call["result"] for call in rig.traces()[0]["calls"]] == [f'{{"id": {n}}}' for n in range(20)]


def test_the_reply_to_a_cancelled_read_is_logged_and_not_passed_on(rig):
    wire = rig.wire(*BOUND)
    wire.call("look")
    held = wire.send("tools/call", {"script": "hold", "progressToken": "p"}, name="look", arguments={})
    wire.read()
    wire.write(method="notifications/cancelled", params={"requestId": held, "reason": "too late"})
    assert wire.request("ping")["id"] == held + 1
    wire.close()
    assert rig.traces()[0]["calls"][1]["result"] == "done already"


def test_a_message_past_the_limit_is_refused_and_the_next_is_served(rig):
    wire = rig.wire()
    wire.write_bytes(b" " * (65 << 20) + CALL.encode() + b"\n")
    assert "larger than 64 MiB" in wire.read()["error"]["message"]
    assert wire.request("ping")["result"] == {}


@pytest.mark.parametrize("last", [b"", b"\n"])
def test_replies_still_come_after_the_input_has_ended(rig, last):
    wire = rig.wire(greet=False)
    wire.write_bytes(b'{"jsonrpc":"2.0","id":1,"method":"ping"}' + last)
    assert wire.close() == 0
    assert wire.read() == {"jsonrpc": "2.0", "id": 1, "result": {}}
