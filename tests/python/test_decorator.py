import asyncio
import inspect

import pytest

import pathgate


def refund(order, amount=0, note=None):
    return f"refunded {amount}"


def test_arguments_are_named_and_defaults_left_out(guard):
    guarded = pathgate.guarded(refund)
    with pathgate.using(guard):
        assert guarded("A1", amount=12) == "refunded 12"
    assert guard.trace()["calls"] == [
        {"tool": "refund", "args": {"order": "A1", "amount": 12}, "result": "refunded 12"}
    ]
    assert inspect.signature(guarded) == inspect.signature(refund)


def test_a_refusal_raises_the_message_for_the_model(guard):
    with pathgate.using(guard), pytest.raises(pathgate.RefusedError) as refused:
        pathgate.guarded(refund)("B2", 12)
    assert (refused.value.decision.code, str(refused.value)) == ("argument", refused.value.decision.message)


def test_methods_context_and_extra_keywords(guard):
    class Shop:
        @pathgate.guarded(name="refund", ignore=["database"])
        def pay_back(self, database, order, /, **more):
            return more

    with pathgate.using(guard):
        with pytest.raises(pathgate.RefusedError):
            Shop().pay_back(object(), "A1", amount=12, to="eve")
        with pytest.raises(TypeError):
            Shop().pay_back(object(), "B2", amount=12, order="A1")
        assert Shop().pay_back(object(), "A1", amount=12) == {"amount": 12}


@pytest.mark.parametrize("answer", [False, None, "no"])
def test_only_true_approves(guard, answer):
    with pathgate.using(guard):
        with pytest.raises(pathgate.RefusedError):
            pathgate.guarded(ask=lambda *_: answer)(refund)("A1", 300)
        assert pathgate.guarded(ask=lambda tool, args, decision: args["amount"] == 300)(refund)("A1", 300)


def test_a_cancelled_write_keeps_its_step(guard):
    @pathgate.guarded(name="refund")
    async def slow(order, amount):
        await asyncio.Event().wait()

    async def main():
        with pytest.raises(TimeoutError):
            await asyncio.wait_for(slow("A1", 12), 0.01)

    with pathgate.using(guard):
        asyncio.run(main())
    assert guard.check("refund", {"order": "A1", "amount": 12}).code == "step_used"


def test_a_hidden_coroutine_is_recorded_once_it_has_run(guard):
    async def fail():
        raise ValueError("no funds")

    hidden = pathgate.guarded(name="refund")(lambda order, amount: fail())
    with pathgate.using(guard), pytest.raises(ValueError):
        asyncio.run(hidden("A1", 12))
    assert guard.trace()["calls"][0]["error"] == "no funds"


def test_what_cannot_be_guarded_is_refused_at_once():
    async def ask(*_):
        return False

    with pytest.raises(TypeError, match="generator"):
        pathgate.guarded(lambda: (yield))
    with pytest.raises(TypeError, match="asynchronous"):
        pathgate.guarded(ask=ask)(refund)
    with pytest.raises(TypeError, match="ordr"):
        pathgate.guarded(ignore=["ordr"])(refund)
