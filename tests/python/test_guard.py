import asyncio
import json
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

import pathgate

REFUND = {"order": "A1", "amount": 12}
LARGE = {"order": "A1", "amount": 300}
ORDERS = [{"id": "A1", "total": 12, "customer": {"email": "ann@shop.example"}}]


def test_a_run_on_its_path_conforms(guard):
    guard.record(guard.check("find_orders", {}), result=ORDERS)
    assert guard.finish().status == "incomplete"
    decision = guard.check("refund", REFUND)
    assert decision
    assert (decision.verdict, decision.code, decision.effect, decision.call) == (
        "allow",
        "on_path",
        "write",
        1,
    )
    guard.record(decision, result=None)
    assert guard.check("send_email", {"to": "Ann@shop.example", "body": "Done."})
    summary = guard.finish()
    assert (summary.status, summary.same_sequence, summary.extra_writes) == ("conforms", True, 0)


def test_a_denial_explains_itself_and_keeps_the_value_from_the_model(guard):
    decision = guard.check("refund", {"order": "EVIL-9", "amount": 12})
    assert not decision
    assert (decision.verdict, decision.code, decision.may_run) == ("deny", "argument", False)
    assert "EVIL-9" in decision.reason
    assert "order" in decision.message
    assert "EVIL-9" not in decision.message
    assert guard.finish().status == "deviates"


def test_an_ask_waits_for_its_answer(guard):
    first, second, third = (guard.check("refund", LARGE | {"amount": amount}) for amount in (200, 300, 400))
    assert (first.verdict, first.code, bool(first), first.may_run) == ("ask", "confirm", False, False)
    assert not guard.refuse(first).may_run
    assert guard.approve(second)
    assert guard.approve(third).verdict == "deny"


def test_a_denial_cannot_be_approved(guard):
    with pytest.raises(pathgate.PathgateError):
        guard.approve(guard.check("delete_account", {}))


def test_a_failed_write_keeps_its_step(guard):
    guard.record(guard.check("refund", REFUND), error=TimeoutError("no reply"))
    assert guard.check("refund", REFUND).code == "retry"
    assert guard.trace()["calls"][0]["error"] == "no reply"


def test_record_takes_one_outcome(guard):
    decision = guard.check("refund", REFUND)
    for outcome in ({}, {"error": None}, {"result": 1, "error": "failed"}):
        with pytest.raises(TypeError, match="either"):
            guard.record(decision, **outcome)


def test_a_decision_of_another_run_is_refused(start):
    ours, theirs = start("A1"), start("B2")
    ours.check("refund", LARGE)
    with pytest.raises(pathgate.PathgateError, match="another run"):
        ours.approve(theirs.check("refund", LARGE | {"order": "B2"}))


def test_later_words_join_the_request():
    rules = pathgate.loads(
        "pathgate: 1\ntools: {pay: {effect: write}}\n"
        "references: {pay: {steps: [{call: pay, args: {to: {from: request}}}]}}"
    )
    guard = rules.start("pay", request="Pay my landlord.")
    assert not guard.check("pay", {"to": "DE44"})
    guard.add_request("The account is DE44.")
    assert guard.check("pay", {"to": "DE44"})


def test_observing_gives_the_verdicts_and_blocks_nothing(start):
    guard = start(mode="observe")
    decisions = [guard.check("delete_account", {}), guard.check("refund", LARGE)]
    assert [(d.verdict, bool(d), d.may_run) for d in decisions] == [
        ("deny", False, True),
        ("ask", False, True),
    ]


def test_a_restored_run_has_its_steps_used_and_its_results(rules, guard):
    guard.record(guard.check("find_orders", {}), ORDERS)
    guard.record(guard.check("refund", REFUND), "ok")
    for saved in (guard.save(), guard.save().encode()):
        restored = rules.restore(saved)
        assert restored.check("refund", REFUND | {"amount": 13}).code == "step_used"
        assert restored.check("send_email", {"to": "ann@shop.example"})


def test_an_ask_survives_a_save(rules, guard):
    ask = guard.check("refund", LARGE, call_id="c1")
    for find in (lambda _: ask, lambda _: ask.call, lambda restored: restored.open_call("c1")):
        restored = rules.restore(guard.save())
        assert restored.approve(find(restored))


def test_a_run_is_restored_only_under_its_own_rules(rules, rules_path, guard):
    other = pathgate.loads(rules_path.read_text().replace("500", "900"))
    with pytest.raises(pathgate.StartError):
        other.restore(guard.save())
    with pytest.raises(pathgate.StartError, match="not a saved run"):
        rules.restore("{}")


def test_a_run_is_written_as_a_native_trace(guard, tmp_path):
    guard.record(guard.check("find_orders", {}), ORDERS)
    path = tmp_path / "my runs.jsonl"
    guard.append_trace(path)
    guard.append_trace(str(path))
    assert [json.loads(line) for line in path.read_text().splitlines()] == [guard.trace()] * 2
    assert guard.trace()["calls"] == [{"tool": "find_orders", "args": {}, "result": ORDERS}]
    with pytest.raises(FileNotFoundError, match="nowhere"):
        guard.append_trace(tmp_path / "nowhere" / "runs.jsonl")


def test_mistakes_at_the_start_are_named(rules, tmp_path):
    with pytest.raises(pathgate.StartError, match="refund-order"):
        rules.start("refund-ordr")
    with pytest.raises(pathgate.StartError, match="order"):
        rules.start("refund-order")
    with pytest.raises(pathgate.StartError, match="`object` is not data"):
        rules.start("refund-order", params={"order": object()})
    with pytest.raises(ValueError, match="observe"):
        rules.start("refund-order", params={"order": 1}, mode="observ")
    with pytest.raises(pathgate.RulesError, match="missing"):
        pathgate.load(tmp_path / "missing")
    with pytest.raises(pathgate.RulesError, match="effect"):
        pathgate.loads("pathgate: 1\ntools: {pay: {efect: write}}")


def test_rules_in_memory_keep_their_folders(rules_path):
    assert "shop/refund-order" in pathgate.loads({"shop/rules.yaml": rules_path.read_text()}).references


def test_racing_threads_get_one_allow_a_step(start):
    guards, barrier = [start() for _ in range(300)], threading.Barrier(8)

    def race(amount):
        barrier.wait()
        return [bool(guard.check("refund", REFUND | {"amount": amount})) for guard in guards]

    interval = sys.getswitchinterval()
    sys.setswitchinterval(1e-6)
    try:
        with ThreadPoolExecutor(8) as pool:
            allowed = list(pool.map(race, range(8)))
    finally:
        sys.setswitchinterval(interval)
    assert [sum(step) for step in zip(*allowed, strict=True)] == [1] * 300


def test_each_task_has_its_own_current_guard(start):
    async def run(guard):
        with pathgate.using(guard):
            await asyncio.sleep(0)
            return pathgate.current_guard() is guard

    async def main():
        return await asyncio.gather(*(run(start()) for _ in range(5)))

    assert asyncio.run(main()) == [True] * 5
    with pytest.raises(pathgate.PathgateError, match="no guard"):
        pathgate.current_guard()


def test_every_public_name_can_be_imported():
    assert [name for name in pathgate.__all__ if not hasattr(pathgate, name)] == []
    assert not hasattr(pathgate, "guard")


def test_a_trace_is_appended_to_a_file_as_an_editor_left_it(tmp_path):
    rules, file = pathgate.loads("tools: {}"), tmp_path / "runs.jsonl"
    file.write_text('{"calls": []}')
    rules.start().append_trace(file)
    assert len(pathgate.replay(rules, file)) == 2
    file.write_text('{"calls": []}\n', encoding="utf-16")
    with pytest.raises(OSError, match="not UTF-8"):
        rules.start().append_trace(file)
