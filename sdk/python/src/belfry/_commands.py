"""Every command, as a method."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from datetime import date, datetime, timedelta
from typing import Generic, Literal, TypeAlias, TypeVar
from uuid import UUID

Key: TypeAlias = str | int | UUID | date
Duration: TypeAlias = str | timedelta
Time: TypeAlias = str | datetime
Day: TypeAlias = str | date
Sent = TypeVar("Sent")

_TRIGGER_FIELDS = {
    *("cron", "every", "fixedDelay", "at", "event", "after"),
    *("dialect", "timezone", "calendar", "onDayOff", "weekInterval", "initialDelay", "startAt", "endAt", "jitter"),
}


def job_definition(handler: str, fields: Mapping[str, object]) -> dict[str, object]:
    """Turns keyword arguments into a job's fields. Belfry checks them, and names any that it does not know."""
    given = {_camel_case(name): value for name, value in fields.items() if value is not None}
    trigger = {name: given.pop(name) for name in list(given) if name in _TRIGGER_FIELDS}
    if trigger and "trigger" in given:
        raise TypeError(f"Give either trigger or {', '.join(trigger)}, not both")
    return {"handler": handler, "trigger": trigger or None, **given}


def _camel_case(name: str) -> str:
    first, *others = name.split("_")
    return first + "".join(word.capitalize() for word in others)


class Commands(ABC, Generic[Sent]):
    """A repeat of a command with the same `id` and actor has no further effect. The default `id` is a new one."""

    @abstractmethod
    def _send(self, kind: str, job: str | None, id: Key | None, data: Mapping[str, object]) -> Sent: ...

    def add(self, job: str, *, handler: str, id: Key | None = None, **fields: object) -> Sent:
        """Creates or updates a job. `fields` are those of a job and of its trigger, such as `cron` or `on_unknown`."""
        return self._send("add", job, id, job_definition(handler, fields))

    def stop(self, job: str, *, reason: str | None = None, id: Key | None = None) -> Sent:
        return self._send("stop", job, id, {"reason": reason})

    def start(self, job: str, *, reason: str | None = None, id: Key | None = None) -> Sent:
        return self._send("start", job, id, {"reason": reason})

    def reset(self, job: str, *, id: Key | None = None) -> Sent:
        """Closes the job's breaker."""
        return self._send("reset", job, id, {})

    def delete(self, job: str, *, reason: str | None = None, id: Key | None = None) -> Sent:
        """Cancels the job's waiting runs too. Its history stays."""
        return self._send("delete", job, id, {"reason": reason})

    def cron(
        self, job: str, cron: str, *, dialect: str | None = None, timezone: str | None = None, id: Key | None = None
    ) -> Sent:
        """Changes the job's cron expression."""
        return self._send("cron", job, id, {"cron": cron, "dialect": dialect, "timezone": timezone})

    def rollback(
        self, job: str, *, version: int | None = None, reason: str | None = None, id: Key | None = None
    ) -> Sent:
        """Gives the job the definition of an earlier version. The default is the one before."""
        return self._send("rollback", job, id, {"version": version, "reason": reason})

    def promote_canary(self, job: str, *, id: Key | None = None) -> Sent:
        return self._send("promote-canary", job, id, {})

    def drop_canary(self, job: str, *, id: Key | None = None) -> Sent:
        return self._send("drop-canary", job, id, {})

    def run(
        self,
        job: str,
        *,
        input: object = None,
        key: Key | None = None,
        business_date: Day | None = None,
        id: Key | None = None,
    ) -> Sent:
        """Makes a run now, and does not wait for it. One key makes one run."""
        return self._send("run", job, id, {"input": input, "key": key, "businessDate": business_date})

    def postpone(self, job: str, *, by: Duration | None = None, to: Time | None = None, id: Key | None = None) -> Sent:
        """Runs the next slot alone later."""
        return self._send("postpone", job, id, {"by": by, "to": to})

    def backfill(self, job: str, *, from_: Time, to: Time, id: Key | None = None) -> Sent:
        """Runs the slots in a range that have not run."""
        return self._send("backfill", job, id, {"from": from_, "to": to})

    def rerun(
        self,
        job: str,
        *,
        from_: Day,
        to: Day | None = None,
        downstream: bool | None = None,
        dry_run: bool | None = None,
        id: Key | None = None,
    ) -> Sent:
        """Runs business dates again, even those that succeeded. With `downstream`, the jobs after it too."""
        return self._send("rerun", job, id, {"from": from_, "to": to, "downstream": downstream, "dryRun": dry_run})

    def timer(
        self,
        job: str,
        *,
        key: Key,
        in_: Duration | None = None,
        at: Time | None = None,
        input: object = None,
        rearm: bool | None = None,
        id: Key | None = None,
    ) -> Sent:
        """Sets one future run under `key`, or moves it. With `rearm`, a key whose run has started gets another."""
        return self._send("timer", job, id, {"key": key, "in": in_, "at": at, "input": input, "rearm": rearm})

    def cancel_timer(self, job: str, *, key: Key, id: Key | None = None) -> Sent:
        """Wins until the run is claimed, also when it arrives before the timer."""
        return self._send("cancel-timer", job, id, {"key": key})

    def result(
        self,
        run_id: str | int,
        outcome: Literal["running", "succeeded", "failed"],
        *,
        attempt: int | None = None,
        output: object = None,
        error: str | None = None,
        permanent: bool | None = None,
        id: Key | None = None,
    ) -> Sent:
        """Reports on a run that was handed over, or settles an unconfirmed one."""
        report = {"outcome": outcome, "output": output, "error": error, "permanent": permanent}
        return self._send("result", None, id, {"runId": run_id, "attempt": attempt, **report})

    def cancel_run(self, run_id: str | int, *, reason: str | None = None, id: Key | None = None) -> Sent:
        return self._send("cancel-run", None, id, {"runId": run_id, "reason": reason})

    def retry_run(self, run_id: str | int, *, id: Key | None = None) -> Sent:
        return self._send("retry-run", None, id, {"runId": run_id})
