"""Pipes that are full, slow or unusual."""

import json
import os
import select
import socket
import subprocess
import sys
import time

import pytest

# Several times what a pipe holds.
LARGE = "x" * (3 << 20)


def line(number, method="ping", **params):
    return json.dumps({"jsonrpc": "2.0", "id": number, "method": method, "params": params}).encode() + b"\n"


@pytest.mark.parametrize("streams", ["pipes", "pipes that do not block", "one socket"])
def test_a_client_that_reads_late_gets_every_reply_whole_and_in_order(rig, streams):
    if streams == "one socket":
        near, far = (end.detach() for end in socket.socketpair())
        stdin, requests, replies, stdout = far, near, os.dup(near), os.dup(far)
    else:
        (stdin, requests), (replies, stdout) = os.pipe(), os.pipe()
        for end in (stdin, stdout):
            os.set_blocking(end, streams == "pipes")
    rig.processes.append(subprocess.Popen(rig.command(), stdin=stdin, stdout=stdout))
    os.close(stdin)
    os.close(stdout)
    # More replies than the proxy queues for a client, so that their requests stay open.
    sent = [LARGE if number % 500 == 1 else str(number) for number in range(3000)]
    with open(requests, "wb") as requests, open(replies, "rb") as replies:
        requests.writelines(line(number, "vendor/mirror", text=text) for number, text in enumerate(sent))
        requests.flush()
        got = [json.loads(replies.readline()) for _ in sent]
    assert [(reply["id"], reply["result"]["got"]["params"]["text"]) for reply in got] == list(enumerate(sent))


def test_a_reply_that_was_read_frees_its_place_while_others_wait(rig):
    process = subprocess.Popen(rig.command(), stdin=subprocess.PIPE, stdout=subprocess.PIPE)
    rig.processes.append(process)
    requests = (line(number, "vendor/mirror", text="x" * 300) for number in range(9000))
    process.stdin.writelines(next(requests) for _ in range(3000))
    for number in range(9000):
        process.stdin.write(next(requests, b""))
        process.stdin.flush()
        assert "result" in json.loads(process.stdout.readline()), number
        if number % 20 == 0:
            time.sleep(0.004)  # Slower than the server, so that replies pile up.


def test_a_client_that_does_not_read_is_not_read_either(rig):
    process = subprocess.Popen(rig.command(), stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0)
    rig.processes.append(process)
    sent = 0
    while sent < 30_000 and select.select([], [process.stdin], [], 2)[1]:
        process.stdin.write(line(sent))
        sent += 1
    assert 4096 < sent < 30_000


def test_a_server_that_does_not_read_holds_up_nothing_else(rig):
    wire = rig.wire("--timeout", "1s", server=["sleep", "600"], greet=False)
    wire.send("tools/call", name="look", arguments={"text": LARGE[:500_000]})
    wire.send("vendor/mirror", text=LARGE)
    wire.write_bytes(b"[]\n")
    replies = {reply["id"]: json.dumps(reply) for reply in (wire.read() for _ in range(3))}
    assert "batches are not accepted" in replies[None]
    assert all("did not reply within 1s" in replies[number] for number in (1, 2))
    assert wire.close() == 0


def test_files_will_do_for_standard_streams(rig):
    requests = rig.write("requests", "".join(line(number).decode() for number in range(100)))
    with requests.open() as stdin, (rig.folder / "replies").open("w+") as stdout:
        subprocess.run(rig.command(), stdin=stdin, stdout=stdout, check=True, timeout=30)
        stdout.seek(0)
        assert [json.loads(reply)["id"] for reply in stdout] == list(range(100))


@pytest.mark.parametrize("streams", [os.pipe, lambda: [end.detach() for end in socket.socketpair()]])
def test_input_that_closed_before_the_proxy_started_is_read_to_its_end(rig, streams):
    stdin, requests = streams()
    with open(requests, "wb") as requests:
        requests.writelines(map(line, range(100)))
    ran = subprocess.run(rig.command(), stdin=stdin, stdout=subprocess.PIPE, check=True, timeout=30)
    os.close(stdin)
    assert [json.loads(reply)["id"] for reply in ran.stdout.splitlines()] == list(range(100))


@pytest.mark.skipif(sys.platform != "linux", reason="Other systems have no such socket pairs")
def test_a_stream_that_gives_one_packet_for_each_read_is_emptied(rig):
    near, far = socket.socketpair(type=socket.SOCK_SEQPACKET)
    with near, far:
        for number in range(50):
            near.send(line(number))
        rig.processes.append(subprocess.Popen(rig.command(), stdin=far, stdout=far))
        near.settimeout(30)
        with near.makefile("rb", 1 << 16) as replies:
            assert [json.loads(replies.readline())["id"] for _ in range(50)] == list(range(50))


def test_the_proxy_ends_when_nobody_reads_it(rig):
    process = subprocess.Popen(rig.command(), stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0)
    rig.processes.append(process)
    process.stdout.close()
    process.stdin.write(line(1))
    assert process.wait(30) == 0
