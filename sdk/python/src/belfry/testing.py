"""Runs a handler with no server, through the same JSON, secrets and outcome code as a worker."""

import asyncio
import logging
import math
import threading
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from datetime import date, datetime, timedelta, timezone
from typing import Any, Literal, NamedTuple

from ._attempt import Attempt, Handler
from ._errors import seconds
from ._json import dumps, loads, plain
from ._log_capture import capturing
from ._run import Message

__all__ = ["FakeRun", "LogLine", "Result", "Spawn", "run_handler", "run_handler_async"]


@dataclass(frozen=True, kw_only=True)
class FakeRun:
    """The run that a handler is given.

    Attributes:
        secrets: The values for `${secret:NAME}` in `params`, by name. The environment is not read.
        business_date: Default: the date of `scheduled_for`, in UTC.
        previous_output: Unless it is None, `run.previous()` gives a success of the day before, with this output.
        spawned_outputs: `run.spawned()` gives a success for each, with that output.
        cancel_after: Cancels the run after this long, in seconds, as text or as a timedelta.
    """

    input: object = None
    params: Mapping[str, object] = field(default_factory=dict)
    secrets: Mapping[str, str] = field(default_factory=dict, repr=False)
    job: str = "test"
    key: str = "test"
    source: str = "manual"
    generation: int = 0
    attempt: int = 1
    shard: int = 0
    shards: int = 1
    scheduled_for: datetime = field(default_factory=lambda: datetime.now(timezone.utc))
    business_date: date | None = None
    previous_output: object = None
    spawned_outputs: Sequence[object] = ()
    cancel_after: float | str | timedelta | None = None


class LogLine(NamedTuple):
    level: str
    line: str


# Any, here and below: JSON, whose shape only the test knows.
class Spawn(NamedTuple):
    job: str
    key: str | None
    input: Any


@dataclass(frozen=True)
class Result:
    """What a worker would have sent to Belfry."""

    outcome: Literal["succeeded", "failed", "unknown", "aborted", "handed-over"]
    output: Any
    error: str | None
    stack: str | None
    permanent: bool
    retry_after: timedelta | None
    logs: list[LogLine]
    progress: Any
    spawns: list[Spawn]


def run_handler(handler: Handler, run: FakeRun | None = None) -> Result:
    """Calls a handler in this thread. An `async` one gets a new event loop."""
    with _attempt_of(run or FakeRun()) as attempt:
        if (work := attempt.call(handler)) is not None:
            asyncio.run(attempt.wait_for(work))
    return _result_of(attempt)


async def run_handler_async(handler: Handler, run: FakeRun | None = None) -> Result:
    """For `async` tests: an `async` handler runs on the test's own loop."""
    with _attempt_of(run or FakeRun()) as attempt:
        if (work := await asyncio.to_thread(attempt.call, handler)) is not None:
            await asyncio.create_task(attempt.wait_for(work))
    return _result_of(attempt)


def _as_received(value: object, path: str) -> Any:
    return loads(dumps(plain(value, path)))


@contextmanager
def _attempt_of(run: FakeRun) -> Iterator[Attempt]:
    planned = run.scheduled_for.astimezone(timezone.utc)
    day = run.business_date or planned.date()
    message = {
        **{name: getattr(run, name) for name in ("job", "key", "source", "generation", "attempt", "shard", "shards")},
        "runId": "2",
        "idempotencyKey": f"{run.job}:{run.source}:{run.key}:{run.generation}:{run.shard}",
        "scheduledFor": planned.isoformat(),
        "businessDate": day.isoformat(),
        "input": _as_received(run.input, "input"),
        "params": _as_received(run.params, "params"),
        "leaseMs": math.inf,
        "timeoutMs": 0,
    }

    def success(id: int, key: str, age: timedelta, output: object) -> dict[str, object]:
        time = (planned - age).isoformat()
        when = {"scheduledFor": time, "finishedAt": time, "businessDate": (day - age).isoformat()}
        return {"id": str(id), "job": run.job, "key": key, "state": "succeeded", "output": output, **when}

    previous = _as_received(run.previous_output, "previous_output")
    outputs = _as_received(list(run.spawned_outputs), "spawned_outputs")
    spawned = [{"run": success(id, f"spawn-{id}", timedelta(), output)} for id, output in enumerate(outputs, 3)]
    answers: dict[str, Message] = {
        "previous": {"run": None if previous is None else success(1, "previous", timedelta(days=1), previous)},
        "spawned": {"items": spawned, "nextCursor": None},
    }
    environment = {f"BELFRY_SECRET_{name}": value for name, value in run.secrets.items()}
    attempt = Attempt(message, environment, lambda _attempt, call, _fields: answers[call])
    with capturing(), ExitStack() as undo:
        # The level that `Worker.run` sets.
        undo.callback(logging.root.setLevel, logging.root.level)
        logging.root.setLevel(min(logging.root.level, logging.INFO))
        if run.cancel_after is not None:
            timer = threading.Timer(seconds(run.cancel_after), attempt.abort, ["The run was cancelled"])
            undo.callback(timer.cancel)
            timer.start()
        yield attempt


def _result_of(attempt: Attempt) -> Result:
    sent = loads(dumps(attempt.outcome | attempt.log.news().fields()))
    return Result(
        outcome=sent["outcome"],
        output=sent.get("output"),
        error=sent.get("error"),
        stack=sent.get("stack"),
        permanent=sent.get("permanent", False),
        retry_after=timedelta(milliseconds=sent["retryAfterMs"]) if "retryAfterMs" in sent else None,
        logs=[LogLine(**line) for line in sent.get("logs", ())],
        progress=sent.get("progress"),
        spawns=[Spawn(spawn["job"], spawn.get("key"), spawn["input"]) for spawn in sent.get("spawns", ())],
    )
