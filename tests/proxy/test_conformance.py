"""The official conformance suite passes through the proxy whatever it passes directly."""

import json
import re
import subprocess

import pytest

RULES = """
references:
  conformance:
    steps:
      - {call: test_input_required_result_elicitation, times: 99, repeat: true}
"""


def results(npm, url, revision, folder):
    """Each check's worst status, by scenario."""
    suite = npm(
        "conformance", "server", "--url", url, "--suite", "all", "--spec-version", revision, "-o", folder
    )
    subprocess.run(suite, capture_output=True, timeout=300)
    found = {}
    for file in folder.rglob("checks.json"):
        scenario = re.sub(r"-\d{4}-\d\d-\d\dT.*", "", file.parent.name)
        for check in json.loads(file.read_text()):
            key = (scenario, check["id"], check["name"])
            if found.get(key, "SUCCESS") == "SUCCESS":
                found[key] = check["status"] + (
                    f": {check['errorMessage']}" if check.get("errorMessage") else ""
                )
    return found


@pytest.mark.parametrize(("revision", "least"), [("2025-11-25", 55), ("2026-07-28", 120)])
def test_the_proxy_passes_what_the_server_passes(rig, npm, sdk_server, revision, least):
    direct = rig.serve([*sdk_server, "http"])
    rules = rig.write("rules.yaml", rig.run("init", "--", direct).stdout + RULES)
    checks = results(npm, direct, revision, rig.folder / "direct")
    passed = [check for check, status in checks.items() if status == "SUCCESS"]
    assert len(passed) >= least

    # After a handshake each of the suite's many sessions would start a Python of its own.
    servers = [[direct], sdk_server] if revision == "2026-07-28" else [[direct]]
    for number, server in enumerate(servers):
        url = rig.listen("--reference", "conformance", rules=rules, server=server)
        proxied = results(npm, url, revision, rig.folder / f"proxied-{number}")
        assert {check: proxied.get(check) for check in passed if proxied.get(check) != "SUCCESS"} == {}
    print(
        f"{revision}: {len(passed)} of {len(checks)} checks pass directly, and all of those through the proxy"
    )
