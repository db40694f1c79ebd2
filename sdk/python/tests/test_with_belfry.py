"""Against a real Belfry. What all the SDKs must do alike is tested in test/sdk."""

from datetime import datetime, timedelta, timezone
from decimal import Decimal
from zoneinfo import ZoneInfo

import pytest

from belfry import Client, HandOver, PermanentError, RefusalError, Worker
from stub import until


@pytest.fixture
def client(belfry):
    with Client(belfry.url, belfry.token) as client:
        yield client


@pytest.fixture
def worker(belfry):
    return Worker(belfry.url, belfry.token)


def test_the_commands_on_jobs_and_timers(client):
    now = datetime.now(timezone.utc)
    job = client.add(
        "all", handler="nobody", cron="0 8 * * *", timezone=ZoneInfo("Asia/Shanghai"), timeout=timedelta(minutes=90)
    )
    assert (job.result["trigger"]["timezone"], job.result["timeout"]) == ("Asia/Shanghai", "1h30m")
    assert client.stop("all", reason="test").result["state"] == "stopped"
    assert client.start("all").result["state"] == "active"
    with pytest.raises(RefusalError, match="has no breaker"):
        client.reset("all")
    assert client.cron("all", "0 9 * * *", timezone="UTC").result["trigger"]["cron"] == "0 9 * * *"
    assert client.postpone("all", by=timedelta(hours=1)).result["state"] == "scheduled"
    assert client.backfill("all", from_=now - timedelta(days=2), to=now).result["slots"] == 2
    day = now.date() - timedelta(days=5)
    plan = client.rerun("all", from_=day, to=day + timedelta(days=1), downstream=True, dry_run=True).result
    assert (plan["matched"], plan["changed"]) == (2, False)
    assert client.run("all", business_date=day).result["businessDate"] == str(day)
    assert client.timer("all", key=2**63 - 1, in_=timedelta(days=1)).result["key"] == str(2**63 - 1)
    assert client.cancel_timer("all", key=2**63 - 1).result["state"] == "cancelled"
    later = client.timer("all", key="later", at=now + timedelta(days=1))
    assert client.cancel_run(later.result["id"]).result["state"] == "cancelled"
    assert client.run("all", id="once") == client.run("all", id="once")
    with pytest.raises(RefusalError, match="offset") as caught:
        client.timer("all", key="naive", at=datetime(2030, 1, 1))
    assert (caught.value.code, caught.value.issues[0].field) == ("invalid", "data.at")
    assert client.delete("all").result["changed"] is True


def test_a_canary_is_dropped_promoted_and_rolled_back(client):
    def add_canary(percent):
        client.add("tried", handler="old", canary={"percent": percent, "handler": "new"})

    add_canary(10)
    assert client.drop_canary("tried").result["handler"] == "old"
    add_canary(20)
    assert client.promote_canary("tried").result["handler"] == "new"
    assert client.rollback("tried", version=2, reason="Too slow").result["handler"] == "old"


def test_the_fields_of_a_pipeline_go_to_the_job_or_its_trigger(client):
    fields = {"cron": "0 9 1 * *", "calendar": "cn-workdays", "on_day_off": "next", "business_date": {"offsetDays": -1}}
    job = client.add("monthly", handler="nobody", **fields).result
    assert (job["trigger"]["onDayOff"], job["businessDate"]) == ("next", {"offsetDays": -1})


def test_a_run_that_is_handed_over_is_ended_and_retried_by_the_client(belfry, client, worker):
    worker.job("handed")(lambda _: HandOver(timedelta(minutes=5)))
    with worker:
        id = client.run("handed").result["id"]
        until(lambda: belfry.get(f"/runs/{id}")["reasonCode"] == "handed-over")
    assert client.result(id, "failed", attempt=1, error="No", permanent=True).result["state"] == "failed"
    assert client.retry_run(id).result["changed"] is True


def test_a_refused_job_fails_the_start(worker):
    worker.job("typo", cron="0 8 * * *", time_zone="UTC")(lambda _: None)
    with pytest.raises(RefusalError, match=r"timeZone: is not a known field.*in the job typo"):
        worker.start()
    assert worker.health.problem == "The worker is not running"


def test_data_comes_back_as_it_was_sent(belfry, client, worker):
    data = {"price": Decimal("0.10000000000000000001"), "file": "caf\udce9", "id": 10**30}
    worker.job("echo")(lambda run: run.log(run.input["file"]) or run.input)
    with worker:
        run = belfry.finished(client.run("echo", input=data))
    assert run["output"] == data
    assert belfry.logs(run) == [("info", "caf\ufffd")]


def test_the_previous_output_is_given_only_if_it_is_whole(belfry, client, worker, monkeypatch):
    monkeypatch.setenv("BELFRY_SECRET_A", "hunter2")

    @worker.job("cursor", params={"a": "${secret:A}"})
    def handler(run):
        previous = run.previous()
        try:
            return [previous.output, run.params["a"]] if previous else "first"
        except PermanentError:
            return "afresh"

    with worker:
        outputs = [belfry.finished(client.run("cursor"))["output"] for _ in range(3)]
    assert outputs == ["first", ["first", "[secret]"], "afresh"]


def test_the_example(belfry, client, python):
    process = python(belfry.url, belfry.token, "examples/python-sales/sales.py")
    until(lambda: any(job["key"] == "sales.totals" for job in belfry.get("/jobs")["items"]))
    run = belfry.finished(client.run("sales.totals", business_date="2027-01-31"))
    by_region = {"north": Decimal("20.2"), "south": 250, "华东": Decimal("88.8")}
    assert run["output"] == {"day": "2027-01-31", "orders": 5, "by_region": by_region}
    assert belfry.logs(run) == [("info", "2027-01-31: 5 orders, 359.00 in all")]
    process.terminate()
    assert process.wait(30) == 0
