import asyncio
import logging
import sys
import threading

import pytest

from belfry import DeliveryError, Worker
from stub import TOKEN, problem, until


def messages(caplog, level):
    return [record.getMessage() for record in caplog.records if record.name == "belfry" and record.levelno == level]


def test_it_makes_itself_known_then_adds_its_jobs_then_claims(stub):
    worker = Worker(f" {stub.url}/api/v1/ ", f"{TOKEN}\n")
    worker.job("a", cron="0 8 * * *", queue="etl", on_unknown="fail", params={"snake_case": 1})(lambda _: None)
    with worker:
        until(lambda: len(stub.requests) == 5)
        assert worker.health.ok
    assert [name for name, _ in stub.requests[:3]] == ["claim", "claim", "commands"]
    claims = [(claim["queue"], claim["max"]) for claim in stub.bodies("claim")]
    assert claims[:2] == [("default", 0), ("etl", 0)]
    assert sorted(claims[2:4]) == [("default", 10), ("etl", 10)]
    [[add]] = stub.bodies("commands")
    rest = {"queue": "etl", "onUnknown": "fail", "params": {"snake_case": 1}}
    assert add["data"] == {"handler": "a", "trigger": {"cron": "0 8 * * *"}, **rest}
    assert not worker.health


def test_mistakes_in_a_definition_show_at_once(worker):
    worker.handler("a")(lambda _: None)
    with pytest.raises(ValueError, match="Two functions"):
        worker.handler("a")(lambda _: None)
    with pytest.raises(TypeError, match="one argument"):
        worker.handler("b")(lambda: None)
    with pytest.raises(TypeError, match="Give the decorator a name"):
        worker.handler(print)
    worker.start()
    with pytest.raises(RuntimeError, match="before the worker starts"):
        worker.handler("c")(lambda _: None)


def test_it_starts_during_an_outage_which_it_logs_once(stub, worker, caplog):
    caplog.set_level(logging.INFO)
    stub.faults["claim"] = lambda _: (503, "") if len(stub.requests) < 3 else None
    worker.handler("a")(lambda _: 1)
    worker.start()
    assert stub.result(*stub.offer("a"))["output"] == 1
    assert messages(caplog, logging.WARNING) == [f"{stub.url} answered 503. The worker keeps trying"]
    assert messages(caplog, logging.INFO).count("Belfry answers again") == 1


def test_a_wrong_token_fails_the_start(stub):
    worker = Worker(stub.url, "wrong-token")
    worker.handler("a")(lambda _: None)
    with pytest.raises(DeliveryError) as raised:
        worker.start()
    assert str(raised.value) == f"The token is unknown, expired, revoked or of the wrong role. {stub.url} answered 401"
    assert worker.health.problem == "The worker is not running"


def test_a_token_that_is_refused_after_the_start_is_one_error_and_shows_in_health(stub, worker, caplog):
    stub.faults["claim"] = lambda _: (503, "") if len(stub.requests) == 1 else problem(403, "forbidden", "A viewer")
    worker.handler("a")(lambda _: None)
    with worker:
        until(lambda: len(stub.requests) >= 4)
        assert worker.health.problem.endswith("403: A viewer")
    assert len(messages(caplog, logging.ERROR)) == 1
    assert TOKEN not in caplog.text


def test_a_stop_gives_a_slow_last_claim_the_grace_time(stub, monkeypatch):
    def answer_slowly(body):
        if body["max"] == 0:
            threading.Event().wait(0.3)
            stub.offer("a")
            return 200, stub.claim({"requestId": "another", "max": 1})
        threading.Event().wait()
        return None

    monkeypatch.setattr("belfry._session._LEAST_CLAIM_WAIT", 0)
    worker = Worker(stub.url, TOKEN, grace="25s")
    worker.handler("a")(lambda _: 1)
    stub.faults["claim"] = lambda body: answer_slowly(body) if len(stub.requests) > 1 else None
    with worker:
        until(lambda: len(stub.requests) == 2)
    assert stub.results["1"]["outcome"] == "succeeded"


def test_a_stop_tries_the_last_claim_once(stub):
    worker = Worker(stub.url, TOKEN)
    worker.handler("a")(lambda _: 1)
    with worker:
        until(lambda: len(stub.requests) == 2)
        stub.faults["claim"] = lambda body: None if body["max"] else (503, "")
    assert [claim["max"] for claim in stub.bodies("claim")] == [0, 10, 0]


def test_a_job_that_is_refused_after_the_start_is_loud_and_stops_no_other(stub, worker, caplog):
    refused = [{"ok": False, "error": {"code": "invalid", "issues": [{"field": "cron", "message": "is wrong"}]}}]
    stub.faults["commands"] = lambda _: (503, "") if len(stub.bodies("commands")) == 1 else (200, refused)
    worker.job("a", cron="x")(lambda _: 1)
    worker.start()
    assert stub.result(*stub.offer("a"))["output"] == 1
    assert worker.health.problem == "cron: is wrong (in the job a)"
    assert worker.health.problem in messages(caplog, logging.ERROR)[0]


def test_a_run_from_a_late_answer_starts_only_if_a_repeat_gives_it_again(stub, worker):
    def answer_late(body):
        del stub.faults["claim"]
        [ours] = stub.claim(body)["runs"]
        # Its lease is over by the time that any answer arrives.
        return 200, {"runs": [{**ours, "runId": "lost", "leaseMs": 0}, ours]}

    started = []
    worker.handler("a")(lambda run: started.append(run.id))
    stub.faults["claim"] = lambda body: answer_late(body) if body["max"] else None
    [ours] = stub.offer("a")
    worker.start()
    assert stub.result(ours)["outcome"] == "succeeded"
    late, repeat = stub.bodies("claim")[1:3]
    assert (repeat["requestId"], repeat["max"], started) == (late["requestId"], 0, [ours])


def test_a_handler_does_not_start_if_its_lease_ran_out_after_the_answer(stub, worker):
    def answer(body):
        # Only the first run's lease decides whether an answer is late.
        runs = stub.claim(body)["runs"]
        return 200, {"runs": runs[:1] + [{**run, "leaseMs": 1e-6} for run in runs[1:]]}

    started = []
    worker.handler("a")(lambda run: started.append(run.id))
    stub.faults["claim"] = answer
    ids = stub.offer("a", "a")
    worker.start()
    assert [stub.result(id)["outcome"] for id in ids] == ["succeeded", "aborted"]
    assert started == ids[:1]


def test_a_run_of_a_handler_that_it_lacks_fails_alone(stub, worker):
    worker.handler("a")(lambda _: None)
    ids = stub.offer("changed", "a")
    worker.start()
    assert [stub.result(id)["outcome"] for id in ids] == ["failed", "succeeded"]


def test_a_slot_is_taken_until_the_handler_has_really_returned(stub, worker):
    release, runs = threading.Event(), []
    worker.handler("deaf")(lambda run: runs.append(run) or release.wait())
    ids = stub.offer(*["deaf"] * 4, timeoutMs=300, leaseMs=600)
    worker.start()
    until(lambda: len(runs) == 4 and all(run.cancelled for run in runs))
    beats = len(stub.bodies("heartbeat"))
    until(lambda: len(stub.bodies("heartbeat")) > beats)
    assert [claim["max"] for claim in stub.bodies("claim")] == [0, 4]
    assert not stub.results
    release.set()
    assert {stub.result(id)["outcome"] for id in ids} == {"aborted"}


def test_a_handler_is_stopped_when_its_lease_cannot_be_renewed(stub, worker):
    stub.faults["heartbeat"] = lambda _: (503, "")
    worker.handler("a")(lambda run: run.sleep(60))
    worker.start()
    result = stub.result(*stub.offer("a", leaseMs=200))
    assert (result["outcome"], result["error"]) == ("aborted", "The worker could not renew the attempt's lease")
    until(lambda: worker.health.ok)


def test_lines_arrive_once_and_in_order_though_an_answer_is_lost(stub, worker):
    def lose_first_answer(body):
        stub.heartbeat(body)
        return (504, "") if len(stub.bodies("heartbeat")) == 1 else None

    @worker.handler("a")
    def handler(run):
        run.log("one")
        until(lambda: stub.bodies("heartbeat"))
        run.log("two")
        until(lambda: len(stub.bodies("heartbeat")) >= 4)
        run.log("three")

    stub.faults["heartbeat"] = lose_first_answer
    worker.start()
    [id] = stub.offer("a", leaseMs=1500)
    assert stub.result(id)["logOffset"] == 2
    assert stub.logs[id] == ["one", "two", "three"]


@pytest.mark.parametrize("fault", [problem(400, "invalid"), (413, "<html>"), (500, "")])
def test_one_bad_result_holds_up_no_other(stub, worker, fault):
    def refuse(body):
        # Holds the first request, so that the other results gather.
        until(lambda: len(returned) == 4)
        return fault if any(result.get("output") == "bad" for result in body["results"]) else None

    returned = []
    stub.faults["finish"] = refuse
    worker.handler("good")(lambda run: returned.append(run) or "good")
    worker.handler("bad")(lambda run: returned.append(run) or run.log("kept") or "bad")
    first, bad, *others = stub.offer("good", "bad", "good", "good")
    worker.start()
    assert [stub.result(id)["output"] for id in (first, *others)] == ["good"] * 3
    if fault[0] == 500:
        stub.faults.clear()
        assert stub.result(bad)["output"] == "bad"
    else:
        assert stub.result(bad)["permanent"]
        assert "its result was refused" in stub.result(bad)["error"]
    assert stub.logs[bad] == ["kept"]


def test_a_refused_log_costs_neither_the_lease_nor_the_result(stub, worker):
    stub.faults["heartbeat"] = lambda body: (413, "") if "logs" in body["attempts"][0] else None
    stub.faults["finish"] = lambda body: (413, "") if "logs" in body["results"][0] else None
    worker.handler("a")(lambda run: run.log("x") or until(lambda: len(stub.bodies("heartbeat")) > 12))
    worker.start()
    assert stub.result(*stub.offer("a", leaseMs=1200))["outcome"] == "succeeded"


def test_async_handlers_share_a_loop_that_none_can_end_and_keep_their_logs_apart(stub, worker):
    loops = []

    async def leave():
        sys.exit(1)

    @worker.handler("exits")
    async def exits(_):
        await asyncio.gather(leave())

    @worker.handler("a")
    async def handler(run):
        loops.append(asyncio.get_running_loop())
        await asyncio.to_thread(until, lambda: len(loops) == 2)
        await asyncio.to_thread(logging.getLogger("app").warning, run.id)

    worker.start()
    assert stub.result(*stub.offer("exits"))["error"] == "SystemExit: 1"
    for id in stub.offer("a", "a"):
        stub.result(id)
        assert stub.logs[id] == [id]
    assert loops[0] is loops[1]


def test_async_with_uses_the_loop_of_the_application(stub, worker):
    async def application():
        called = asyncio.Event()

        @worker.handler("a")
        async def handler(_):
            called.set()
            await asyncio.Event().wait()

        async with worker:
            [id] = stub.offer("a")
            await called.wait()
        return stub.results[id]

    result = asyncio.run(application(), debug=True)
    assert (result["outcome"], result.get("stillRunning")) == ("aborted", None)


def test_a_stop_leaves_nothing_behind_and_the_worker_can_start_again(stub, worker):
    worker.handler("a")(lambda _: 1)
    handlers = list(logging.root.handlers)
    for _ in range(2):
        with worker:
            assert stub.result(*stub.offer("a"))["output"] == 1
        until(lambda: not [thread for thread in threading.enumerate() if thread.name.startswith("belfry")])
        assert logging.root.handlers == handlers


def test_it_goes_on_after_an_answer_that_it_cannot_read(stub, worker, caplog):
    stub.faults["claim"] = lambda _: (200, {"runs": [{}]}) if len(stub.requests) == 2 else None
    worker.handler("a")(lambda _: 1)
    worker.start()
    assert stub.result(*stub.offer("a"))["output"] == 1
    assert messages(caplog, logging.ERROR) == ["The worker's loop for claims failed, and starts again"]
