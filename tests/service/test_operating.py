"""Starting, reloading, watching and stopping the service, and the commands on its event log."""

import json
import signal
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from prometheus_client.parser import text_string_to_metric_families


def test_without_set_up_it_makes_private_tokens_and_keeps_them(serve, environment):
    del environment["PATHGATE_TOKEN"], environment["PATHGATE_APPROVER_TOKEN"]
    first = serve()
    files = [Path(line.partition(" in ")[2]) for line in first.greeting.splitlines() if " in /" in line]
    host, approver = (file.read_text().strip() for file in files)
    assert host != approver and host not in first.greeting and approver not in first.greeting
    assert [file.stat().st_mode & 0o777 for file in files] == [0o600, 0o600]
    assert first.send("POST", "/v1/runs", {}, token=None).status == 401
    second = serve()
    assert second.send("POST", "/v1/runs", {}, host).status == 200
    assert second.send("GET", "/v1/approvals", token=approver).status == 200


def test_what_stops_it_from_starting_is_named(command, rules, environment, service, tmp_path):
    def error(*args):
        ended = command("serve", *args)
        assert ended.returncode == 2
        return ended.stderr

    assert "missing.yaml" in error(tmp_path / "missing.yaml")
    assert "cannot listen" in error(rules, "--listen", f"127.0.0.1:{service.port}")
    assert "not a pathgate event log" in error(rules, "--listen", "127.0.0.1:0", "--store", rules)
    bad_url = error(rules, "--store", "postgres://ann:hunter2@127.0.0.1/log?sslmode=maybe")
    assert "sslmode" in bad_url and "hunter2" not in bad_url
    environment["PATHGATE_APPROVER_TOKEN"] = environment["PATHGATE_TOKEN"]
    assert "a host could approve" in error(rules, "--listen", "127.0.0.1:0")


def test_new_rules_reach_only_new_runs(serve, rules):
    service = serve()
    before = service.start()
    rules.write_text(rules.read_text().replace("to: ann", "to: bob"))
    service.process.send_signal(signal.SIGHUP)
    service.until("/metrics", lambda reply: 'reloads_total{result="loaded"} 1' in reply.text)
    assert service.check(service.start(), "c", "pay", to="bob", amount=5)["verdict"] == "allow"
    for replica in (service, serve()):
        assert replica.check(before, None, "pay", to="bob", amount=5)["code"] == "argument"


def test_rules_that_do_not_load_leave_the_old_ones(service, rules):
    rules.write_text(rules.read_text().replace("call: pay", "call: pey"))
    reply = service.send("POST", "/v1/rules/reload", token=service.APPROVER)
    assert reply.status == 422 and "pey" in reply["error"]
    assert service.check(service.start(), "c", "pay", to="ann", amount=5)["verdict"] == "allow"


def test_metrics_and_logs_count_decisions_and_hold_no_values(service):
    run = service.start(request="SECRET request")
    service.check(run, "SECRET-id", "read_mail", query="SECRET argument")
    service.send("POST", f"{run}/calls/SECRET-id/outcome", {"result": "SECRET result"})
    service.check(run, "c", "pay", to="SECRET payee", amount=5)
    service.check(run, "d", "line\nbreak\x1b[2J")
    text = service.send("GET", "/metrics").text
    samples = {
        (sample.name, *sorted(sample.labels.values())): sample.value
        for family in text_string_to_metric_families(text)
        for sample in family.samples
    }
    assert samples["pathgate_decisions_total", "argument", "deny"] == 1
    assert samples["pathgate_decision_duration_seconds_bucket", "+Inf"] == 3

    service.process.terminate()
    assert service.process.wait(60) == 0
    lines = [json.loads(line) for line in service.log.read_text().splitlines()]
    assert [line["event"] for line in lines] == ["listening", "run_started", *["decision"] * 3, "stopping"]
    assert (lines[3]["tool"], lines[3]["code"]) == ("pay", "argument")
    assert "SECRET" not in service.log.read_text() + text


def test_stopping_answers_a_waiting_host_and_keeps_the_ask(serve):
    service = serve()
    run = service.start()
    service.check(run, "w", "wipe")
    with ThreadPoolExecutor() as pool:
        waited = pool.submit(service.send, "GET", f"{run}/calls/w?wait=300")
        service.until("/metrics", lambda reply: "pathgate_hosts_waiting 1" in reply.text)
        service.process.terminate()
        assert waited.result()["verdict"] == "ask"
    assert service.process.wait(60) == 0
    assert serve().answer(run, "w", True)["verdict"] == "allow"


def test_without_its_database_it_is_alive_but_not_ready_and_allows_nothing(serve, postgres):
    service = serve("--store", postgres.url)
    run = service.start()
    postgres.do("crash")
    assert service.check(run, "c", "pay", to="ann", amount=5).status == 503
    service.until("/readyz", lambda reply: reply.status == 503)
    assert service.send("GET", "/healthz").status == 200
    postgres.do("start")
    assert service.check(run, "c", "pay", to="ann", amount=5)["verdict"] == "allow"
    service.until("/readyz", lambda reply: reply.status == 200)


def test_the_log_is_listed_shown_replayed_and_pruned(service, command, rules, environment):
    run = service.start(id="t7")
    service.check(run, "w", "wipe")
    service.answer(run, "w", False, by="Ann")
    service.check(run, "p", "pay", to="ann", amount=5)
    service.kill()

    assert command("log", "list").stdout.splitlines()[1].split()[::2] == ["t7", "3", "pay-ann"]
    refusal = json.loads(command("log", "show", "t7").stdout.splitlines()[1])
    assert refusal["answered_by"] == "Ann" and refusal["at"].endswith("Z")
    assert json.loads(command("log", "export").stdout)["calls"][0]["approved"] is False
    log = f"{environment['XDG_STATE_HOME']}/pathgate/log.db"
    row = json.loads(command("replay", rules, log, "--format", "jsonl").stdout)
    assert (row["source"], [call["code"] for call in row["calls"]]) == (f"{log}#t7", ["confirm", "on_path"])

    assert command("log", "prune", "--older-than", "30d").stdout == "Pruned 0 runs.\n"
    assert command("log", "prune", "--older-than", "0s").stdout == "Pruned 1 run.\n"
    assert command("log", "show", "t7").returncode == 2


@pytest.mark.parametrize(
    "address",
    [
        "postgress://ann:hunter2@127.0.0.1/log",
        "postgres:/ann:hunter2@127.0.0.1/log",
        "ann:hunter2@127.0.0.1/log",
        "host=127.0.0.1 password=hunter2",
        "Host=127.0.0.1;Password=hunter2",
        "Server=127.0.0.1;Pwd=hunter2",
    ],
)
def test_a_mistyped_address_is_not_printed(command, rules, address):
    for done in (command("replay", rules, address), command("log", "list", "--store", address)):
        assert done.returncode == 2 and "postgres://" in done.stderr
        assert "hunter2" not in done.stdout + done.stderr


@pytest.mark.parametrize(
    "address",
    [
        "postgres://ann:hunter2@127.0.0.1/log",
        "postgres://127.0.0.1:5432/log?password=a@hunter2",
        "postgres:/ann:hunter2@127.0.0.1/log",
        "host=127.0.0.1 password=hunter2",
        "host=127.0.0.1 password = hunter2",
        "u:hunter2@127.0.0.1/log",
    ],
)
def test_an_address_in_the_wrong_place_is_not_printed(command, rules, address, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("tasks.json").write_text('[{"instruction": "Pay.", "actions": []}]')
    lines = [
        "check ?",
        "test ?",
        "serve ?",
        "replay ? RULES",
        "draft ?",
        "draft tasks.json --tools ?",
        "import ? --out out",
        "import tasks.json --out ?",
        "init --out ? -- true",
        "proxy ? -- true",
        "proxy RULES --servers ?",
        "run ? pay-ann -- true",
        "?",
        "serve RULES ?",
        "replay RULES tasks.json --level ?",
    ]
    names = [
        "log show ?",
        "proxy RULES -- ?",
        "serve RULES --listen ?",
        "replay RULES tasks.json --reference ?",
    ]
    for line in lines + names * ("://" in address):
        done = command(*({"?": address, "RULES": rules}.get(word, word) for word in line.split()))
        assert done.returncode == 2 and "…" in done.stderr, line
        assert "hunter2" not in done.stdout + done.stderr, line
    assert not list(tmp_path.rglob("*hunter2*"))
