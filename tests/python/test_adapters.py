"""Every adapter, in its real framework, through the same scenes."""

import asyncio
import os
import subprocess
import threading
import time

import pytest
from agents import WebSearchTool, function_tool, tool_namespace
from agents.run_config import ToolExecutionConfig
from frameworks import Done, in_adk, in_langchain, in_openai_agents, in_plain_python, in_pydantic_ai
from google.adk.tools import FunctionTool
from langgraph.types import Command, interrupt
from pydantic_ai import ApprovalRequired, RunContext

import pathgate
from pathgate.openai_agents import guarded_tools

PAUSING = {
    "langchain": in_langchain.Driver,
    "langchain-sync": in_langchain.SyncDriver,
    "langgraph": in_langchain.GraphDriver,
    "openai-agents": in_openai_agents.Driver,
    "pydantic-ai": in_pydantic_ai.Driver,
    "adk": in_adk.Driver,
}
ALL = PAUSING | {"decorator": in_plain_python.Driver}
every_adapter = pytest.mark.parametrize("driver", ALL.values(), ids=ALL)
every_framework = pytest.mark.parametrize("driver", PAUSING.values(), ids=PAUSING)


class Shop:
    def __init__(self, failure=None):
        self.refunds, self.emails = [], []

        def find_orders():
            """List the orders."""
            return [{"id": "A1", "total": 12, "customer": {"email": "ann@shop.example"}}]

        def refund(order: str, amount: float, currency: str = "EUR"):
            """Pay an order back."""
            time.sleep(0.02)  # So that parallel calls overlap.
            if failure:
                raise failure("the bank is down")
            self.refunds.append((order, amount))
            return "refunded"

        def send_email(to: str):
            """Write to a customer."""
            self.emails.append(to)
            return "sent"

        self.tools = [find_orders, refund, send_email]


@pytest.fixture
def shop():
    return Shop()


def refund(call_id, amount=12, order="A1"):
    return [call_id, "refund", {"order": order, "amount": amount}]


def email(call_id, to="ann@shop.example"):
    return [call_id, "send_email", {"to": to}]


FIND = ["find", "find_orders", {}]


def under(guard, work):
    with pathgate.using(guard):
        return asyncio.run(work)


@every_adapter
def test_allowed_calls_run_and_their_results_bind(driver, shop, guard):
    done = under(guard, driver(shop.tools).run([[FIND], [refund("c1")], [email("c2")]]))
    assert done.replies[1:] == ["refunded", "sent"]
    assert (shop.refunds, shop.emails) == ([("A1", 12)], ["ann@shop.example"])
    summary = guard.finish()
    assert (summary.status, summary.same_sequence) == ("conforms", True)


@every_adapter
def test_a_denial_reaches_the_model_which_recovers(driver, shop, start, guard):
    done = under(guard, driver(shop.tools).run([[refund("c1", order="B2")], [refund("c2")]]))
    assert done.replies == [start().check(*refund("", order="B2")[1:]).message, "refunded"]
    assert shop.refunds == [("A1", 12)]
    assert len(guard.trace()["calls"]) == 2


@every_adapter
def test_of_two_parallel_calls_for_one_step_one_runs(driver, shop, guard):
    done = under(guard, driver(shop.tools).run([[refund("c1", 11), refund("c2", 12)]]))
    assert len(shop.refunds) == done.replies.count("refunded") == 1
    assert len(done.replies) == 2


@pytest.mark.parametrize("name", ["langchain", "langchain-sync", "langgraph", "adk"])
def test_twin_calls_under_one_id_run_once(name, shop, guard):
    """The other two frameworks do not let such twins through."""
    under(guard, ALL[name](shop.tools).run([[refund("c1"), refund("c1")]]))
    assert shop.refunds == [("A1", 12)]


@every_adapter
def test_concurrent_runs_of_one_agent_never_share_a_guard(driver, shop, start):
    agent, guards = driver(shop.tools), {order: start(order) for order in ("A1", "B2", "C3")}

    async def run(order):
        with pathgate.using(guards[order]):
            await agent.run([[FIND], [refund("c1", order=order)]])

    async def main():
        await asyncio.gather(*map(run, guards))

    asyncio.run(main())
    assert sorted(shop.refunds) == [(order, 12) for order in guards]
    assert [guard.finish().status for guard in guards.values()] == ["conforms"] * 3


@every_adapter
def test_a_tools_error_is_no_result(driver, guard):
    shop = Shop(driver.Failure)
    under(guard, driver(shop.tools).run([[FIND], [refund("c1")], [email("c2")]]))
    assert "the bank is down" in guard.trace()["calls"][1]["error"]
    assert shop.emails == []


@every_adapter
def test_without_a_guard_no_tool_runs(driver, shop):
    with pytest.raises(Exception, match="has no guard"):
        asyncio.run(driver(shop.tools).run([[refund("c1")]]))
    assert shop.refunds == []


@every_adapter
def test_observing_blocks_and_asks_nothing(driver, shop, start):
    guard = start(mode="observe")
    done = under(guard, driver(shop.tools).run([[refund("c1", 300)], [refund("c2", order="B2")]]))
    assert done.replies == ["refunded", "refunded"]
    assert guard.finish().status == "deviates"


@every_adapter
def test_with_nobody_to_ask_an_ask_is_a_refusal(driver, shop, guard):
    under(guard, driver(shop.tools, ask=False).run([[refund("c1", 300)], [refund("c2")]]))
    assert shop.refunds == [("A1", 12)]


@every_adapter
def test_a_guard_that_blocks_is_kept_off_the_event_loop(driver, shop, guard):
    threads = set()

    class Elsewhere:
        def __getattr__(self, name):
            threads.add(threading.current_thread())
            return getattr(guard, name)

    under(Elsewhere(), driver(shop.tools).run([[refund("c1", order="B2")], [refund("c2")]]))
    assert shop.refunds == [("A1", 12)]
    assert threading.main_thread() not in threads


@every_framework
@pytest.mark.parametrize("restore", [False, True], ids=["same guard", "restored guard"])
def test_an_ask_pauses_and_runs_once_approved(driver, shop, rules, guard, restore):
    agent = driver(shop.tools)
    paused = under(guard, agent.run([[FIND], [refund("c1", 300)], [email("c2")], [refund("c3")]]))
    assert (paused.call_ids, shop.refunds) == (["c1"], [])
    assert guard.open_call("c1").code == "confirm"
    guard = rules.restore(guard.save()) if restore else guard
    assert isinstance(under(guard, agent.resume(paused, True)), Done)
    assert (shop.refunds, shop.emails) == ([("A1", 300)], ["ann@shop.example"])
    assert len(guard.trace()["calls"]) == 4


@every_framework
def test_a_refused_ask_leaves_the_step_open(driver, shop, guard):
    agent = driver(shop.tools)
    paused = under(guard, agent.run([[refund("c1", 300)], [refund("c2")]]))
    under(guard, agent.resume(paused, False))
    assert shop.refunds == [("A1", 12)]
    assert guard.trace()["calls"][0]["approved"] is False


@every_framework
@pytest.mark.parametrize("approve", [True, False])
def test_after_a_yes_given_elsewhere_the_frameworks_answer_still_counts(driver, shop, guard, approve):
    agent = driver(shop.tools)
    paused = under(guard, agent.run([[refund("c1", 300)]]))
    guard.approve(guard.open_call("c1"))
    assert isinstance(under(guard, agent.resume(paused, approve)), Done)
    assert len(shop.refunds) == approve


@every_adapter
def test_an_ask_that_the_guard_itself_waits_out_does_not_pause(driver, shop, guard):
    """As a guard from `connect(url, wait=True)` does."""

    class Waiting:
        def __getattr__(self, name):
            return getattr(guard, name)

        def check(self, *call):
            return guard.approve(guard.check(*call))

    assert under(Waiting(), driver(shop.tools).run([[refund("c1", 300)]])).replies == ["refunded"]


@every_framework
def test_of_two_approved_asks_for_one_step_one_runs(driver, shop, guard):
    agent = driver(shop.tools)
    state = under(guard, agent.run([[refund("c1", 200), refund("c2", 300)]]))
    for _ in range(3):
        state = state if isinstance(state, Done) else under(guard, agent.resume(state, True))
    assert isinstance(state, Done)
    assert len(shop.refunds) == 1


@pytest.mark.parametrize("name", ["langchain", "pydantic-ai", "adk"])
def test_an_id_can_be_reused_after_a_denial_or_a_refusal(name, shop, guard):
    agent = ALL[name](shop.tools)
    paused = under(guard, agent.run([[refund("c1", order="B2")], [refund("c1", 300)], [refund("c1")]]))
    under(guard, agent.resume(paused, False))
    assert shop.refunds == [("A1", 12)]


@pytest.fixture(scope="module")
def service(pathgate_bin, rules_path, tmp_path_factory):
    store = tmp_path_factory.mktemp("service") / "events.db"
    command = [pathgate_bin, "serve", rules_path, "--listen", "127.0.0.1:0", "--store", store]
    environment = os.environ | {"PATHGATE_TOKEN": "host-token", "PATHGATE_APPROVER_TOKEN": "approver-token"}
    with subprocess.Popen(command, env=environment, stdout=subprocess.PIPE, text=True) as process:
        try:
            url = next(word for word in process.stdout.readline().split() if word.startswith("http://"))
            yield pathgate.connect(url, "host-token", approver_token="approver-token")
        finally:
            process.kill()


@every_framework
def test_against_the_service_with_another_worker_resuming(driver, shop, service):
    guard, agent = service.start("refund-order", params={"order": "A1"}), driver(shop.tools)
    script = [[FIND], [refund("c1", order="B2")], [refund("c2", 300)], [email("c3"), email("c4")]]
    paused = under(guard, agent.run(script))
    assert paused.call_ids == ["c2"]
    under(service.resume(guard.id), agent.resume(paused, True))
    assert (shop.refunds, shop.emails) == ([("A1", 300)], ["ann@shop.example"])


def test_in_a_tool_node_an_answer_counts_only_for_the_call_that_it_names(shop, guard):
    agent = in_langchain.GraphDriver(shop.tools)
    paused = under(guard, agent.run([[refund("c1", 300)]]))
    answer = Command(resume={"decisions": [{"type": "approve"}], "call_id": "c2"})
    assert under(guard, agent.advance(answer, paused.state[0])).call_ids == ["c1"]
    assert shop.refunds == []


def test_a_langchain_tools_own_interrupt_gets_its_own_answer(guard):
    def refund_after_asking(order: str, amount: float):
        """Pay an order back."""
        return interrupt({"call_id": "own"})["decisions"][0]["type"]

    refund_after_asking.__name__ = "refund"
    agent = in_langchain.Driver([refund_after_asking])
    paused = under(guard, agent.resume(under(guard, agent.run([[refund("c1", 300)]])), True))
    assert paused.call_ids == ["own"]
    assert under(guard, agent.resume(paused, False)).replies == ["reject"]


@pytest.mark.parametrize("name", ["langchain", "adk"])
def test_a_served_agent_finds_its_guard_from_the_call(name, shop, guard):
    asyncio.run(ALL[name](shop.tools, guard_for=lambda _: guard).run([[refund("c1")], [refund("c2")]]))
    assert shop.refunds == [("A1", 12)]


def own_approval(name, tool):
    def refund(context: RunContext, order: str, amount: int):
        if not context.tool_call_approved:
            raise ApprovalRequired
        return tool(order, amount)

    match name:
        case "openai-agents":
            return function_tool(tool, needs_approval=True)
        case "adk":
            return FunctionTool(tool, require_confirmation=True)
    return refund


@pytest.mark.parametrize("name", ["openai-agents", "pydantic-ai", "adk"])
def test_a_tools_own_approval_still_holds(name, shop, guard):
    agent = ALL[name]([own_approval(name, shop.tools[1])])
    paused = under(guard, agent.run([[refund("c1")]]))
    assert (paused.call_ids, shop.refunds) == (["c1"], [])
    assert under(guard, agent.resume(paused, True)).replies == ["refunded"]


def test_openais_standing_approval_does_not_answer_later_asks(shop):
    rules = pathgate.loads(
        "pathgate: 1\ntools: {refund: {effect: write}}\nreferences: {r: {steps: [{call: refund, times: 2,"
        " confirm: true, args: {order: {any: true}, amount: {any: true}}}]}}"
    )
    guard, agent = rules.start("r"), in_openai_agents.Driver(shop.tools)
    paused = under(guard, agent.run([[refund("c1")], [refund("c2", order="B2")]]))
    under(guard, agent.resume(paused, True, always_approve=True))
    assert shop.refunds == [("A1", 12)]


def test_openais_guardrails_may_run_before_the_approval(shop, guard):
    agent = in_openai_agents.Driver(shop.tools)
    agent.config.tool_execution = ToolExecutionConfig(pre_approval_tool_input_guardrails=True)
    paused = under(guard, agent.run([[refund("c1", 300)]]))
    assert shop.refunds == []
    assert under(guard, agent.resume(paused, True)).replies == ["refunded"]


def test_openais_namespaces_are_part_of_a_tools_name(shop, rules_path):
    rules = pathgate.loads(
        rules_path.read_text().replace("refund:", "bank.refund:").replace(": refund\n", ": bank.refund\n")
    )
    guard = rules.start("refund-order", params={"order": "A1"})
    tools = tool_namespace(name="bank", description="Payments.", tools=[function_tool(shop.tools[1])])
    agent = in_openai_agents.Driver(tools)
    paused = under(guard, agent.run([[["c1", "bank.refund", {"order": "A1", "amount": 300}]]]))
    assert under(guard, agent.resume(paused, True)).replies == ["refunded"]


def test_openais_tools_that_cannot_be_held_are_refused():
    with pytest.raises(TypeError, match="web_search"):
        guarded_tools([WebSearchTool()])


def test_openais_deferred_tools_can_be_approved(shop, guard):
    agent = in_openai_agents.Driver([function_tool(shop.tools[1], defer_loading=True)])
    paused = under(guard, agent.run([[["c1", "refund.refund", {"order": "A1", "amount": 300}]]]))
    assert under(guard, agent.resume(paused, True)).replies == ["refunded"]
