"""`pathgate.connect` against the real service."""

import time
from concurrent.futures import ThreadPoolExecutor
from decimal import Decimal

import pytest

import pathgate

PAYMENT = {"to": "ann", "amount": 5}


def start(service, **options):
    return pathgate.connect(service.url, service.HOST, **options).start("pay-ann", params={"amount": 5})


def answer_when_asked(service, guard, approve):
    deadline = time.monotonic() + 60
    while service.answer(f"/v1/runs/{guard.id}", "w", approve).status != 200:
        assert time.monotonic() < deadline
        time.sleep(0.01)


def test_it_answers_as_a_local_guard_does(service, rules):
    def story(rules):
        guard = rules.start("pay-ann", request="Pay Ann.", params={"amount": Decimal("5.0")})
        yield (read := guard.check("read_mail", {}, "a/b"))
        yield (clash := guard.check("read_mail", {"other": 1}, "a/b"))
        guard.record(clash, error="not run")
        yield guard.open_call("a/b")
        guard.record(read, [{"id": 1}])
        assert guard.open_call("a/b") is None and guard.open_call("never") is None
        guard.add_request("Go on.")
        yield guard.check("pay", '{"to": "eve", "to": "ann", "amount": 5}')
        yield guard.check("pay", {"to": object()})
        yield (paid := guard.check("pay", PAYMENT))
        guard.record(paid, error=TimeoutError("slow"))
        yield (retry := guard.check("pay", PAYMENT))
        yield guard.refuse(retry)
        yield guard.approve(guard.check("wipe", {}, "w"))
        yield guard.check("wipe", {}, "w")
        summary = guard.finish()
        assert (summary.status, summary.missing_writes) == ("deviates", 1)
        assert guard.trace()["calls"][0]["result"] == [{"id": 1}]

    def told(rules):
        return [
            (bool(d), d.verdict, d.code, d.may_run, d.reason, d.message, d.call, d.effect)
            for d in story(rules)
        ]

    remote = pathgate.connect(service.url, service.HOST, approver_token=service.APPROVER)
    assert told(remote) == told(pathgate.load(rules))


def test_an_adapter_works_against_it(service):
    paid = []

    @pathgate.guarded
    def pay(to: str, amount: int) -> None:
        paid.append(to)

    with pathgate.using(start(service)):
        pay("ann", 5)
        with pytest.raises(pathgate.PathgateError):
            pay("ann", 5)
    assert paid == ["ann"]


def test_workers_share_a_run(service, monkeypatch):
    monkeypatch.setenv("PATHGATE_TOKEN", service.HOST)
    run_id, shared = start(service).id, pathgate.connect(service.url)
    with ThreadPoolExecutor(8) as pool:
        assert sum(pool.map(lambda _: bool(shared.resume(run_id).check("pay", PAYMENT)), range(40))) == 1


@pytest.mark.parametrize("approve", [True, False])
def test_with_the_hosts_token_approving_is_waiting(service, approve):
    guard = start(service)
    ask = guard.check("wipe", {}, "w")
    assert guard.wait(ask, timeout=0.05).verdict == "ask"
    with ThreadPoolExecutor() as pool:
        pool.submit(answer_when_asked, service, guard, approve)
        assert guard.approve(ask).may_run == approve


def test_check_can_wait_for_the_person(service):
    guard = start(service, wait=True)
    with ThreadPoolExecutor() as pool:
        pool.submit(answer_when_asked, service, guard, True)
        assert guard.check("wipe", {}, "w").verdict == "allow"


def test_the_hosts_no_stands_even_after_a_yes(service):
    guard = start(service)
    ask = guard.check("wipe", {}, "w")
    answer_when_asked(service, guard, True)
    assert not guard.refuse(ask).may_run


def test_no_service_means_no_call_and_a_restart_loses_nothing(serve):
    service = serve()
    guard = start(service)
    paid = guard.check("pay", PAYMENT)
    service.kill()
    denied = guard.check("read_mail", {})
    assert (bool(denied), denied.may_run, denied.code) == (False, False, "internal")
    with pytest.raises(pathgate.ServiceError):
        guard.record(paid, "done")
    serve(port=service.port)
    guard.record(paid, "done")
    assert guard.check("pay", PAYMENT).code == "step_used"


def test_mistakes_in_setting_up_are_named(service):
    with pytest.raises(pathgate.StartError, match="pay-ann"):
        pathgate.connect(service.url, service.HOST).start("pay-an")
    with pytest.raises(pathgate.ServiceError, match="401"):
        pathgate.connect(service.url, "wrong").start()
    with pytest.raises(pathgate.PathgateError, match="URL"):
        pathgate.connect("localhost:7284", service.HOST)


def test_a_wait_outlives_a_restart(serve):
    service = serve()
    guard = start(service)
    ask = guard.check("wipe", {}, "w")
    service.kill()
    with ThreadPoolExecutor() as pool:
        waiting = pool.submit(guard.wait, ask, timeout=60)
        assert guard.wait(ask, timeout=2).verdict == "ask"
        answer_when_asked(serve(port=service.port), guard, True)
        assert waiting.result().verdict == "allow"


def test_without_the_service_a_wait_ends_with_the_ask(serve):
    service = serve("--ask-expiry", "1s")
    guard = start(service)
    ask = guard.check("wipe", {}, "w")
    service.kill()
    assert guard.wait(ask).code == "internal"


def test_lone_surrogates_are_taken_as_a_local_guard_takes_them(service, rules):
    def story(rules):
        guard = rules.start("pay-named", request="a\ud83d")
        guard.add_request("bob \ud83d")
        invalid = [guard.check("pay\ud83d", {}), guard.check("read_mail", {}, "\ud83d")]
        guard.record(paid := guard.check("pay", {"to": "bob"}), error="cut \ud83d")
        trace = guard.trace()
        return [d.code for d in (*invalid, paid)], trace["request"], trace["calls"][2]["error"]

    assert story(pathgate.connect(service.url, service.HOST)) == story(pathgate.load(rules))


def read_twice(service):
    """A guard that has read the account `old`, and its second read of the same mail."""
    guard = pathgate.connect(service.url, service.HOST).start("pay-bill")
    guard.record(guard.check("read_mail", {}), {"account": "old"})
    return guard, guard.check("read_mail", {})


@pytest.mark.parametrize("meets_413", [False, True])
def test_an_outcome_too_large_to_send_is_recorded_as_a_note(rules, serve, monkeypatch, meets_413):
    if meets_413:
        monkeypatch.setattr("pathgate.remote._BODY_BYTES", 64 << 20)
    rules.write_text(rules.read_text().replace("trusted: [id]", "trusted: [account]"))
    guard, read = read_twice(service := serve())
    guard.record(read, {"account": "new", "scan": "x" * (33 << 20)})
    assert guard.check("pay", {"to": "old"}).code == "argument"
    assert list(guard.trace()["calls"][1]["result"]) == ["<unreadable>"]
    payer = start(service)
    payer.record(payer.check("pay", PAYMENT), error="x" * (33 << 20))
    assert payer.check("pay", PAYMENT).code == "retry"


@pytest.mark.parametrize("takes_trace", [False, True])
def test_an_outcome_that_was_not_delivered_goes_before_the_next_request(rules, serve, takes_trace):
    rules.write_text(rules.read_text().replace("trusted: [id]", "trusted: [account]"))
    guard, read = read_twice(service := serve())
    service.kill()
    with pytest.raises(pathgate.ServiceError):
        guard.record(read, {"account": "new"})
    serve(port=service.port)
    if takes_trace:
        assert guard.trace()["calls"][1]["result"] == {"account": "new"}
    assert [guard.check("pay", {"to": to}).code for to in ("old", "new")] == ["argument", "on_path"]
