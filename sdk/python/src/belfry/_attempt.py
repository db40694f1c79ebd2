"""One call of a handler."""

import asyncio
import inspect
import threading
import time
from collections.abc import Awaitable, Callable, Mapping
from contextlib import suppress
from functools import partial
from typing import TypeAlias

from ._attempt_log import AttemptLog
from ._log_capture import current_log
from ._outcome import Outcome, outcome_of_error, outcome_of_return
from ._run import Message, Run
from ._secrets import Secrets
from ._spawns import Spawns

Handler: TypeAlias = Callable[[Run], object]

_SAFE_PART_OF_LEASE = 0.8


class Attempt:
    """Its outcome is the first of: what the handler returns or raises, and an abort."""

    def __init__(
        self, message: Message, environment: Mapping[str, str], read: Callable[["Attempt", str, Message], Message]
    ) -> None:
        self.message = message
        self.key: tuple[str, int] = (message["runId"], message["attempt"])
        self.identity: dict[str, object] = {"runId": message["runId"], "attempt": message["attempt"]}
        self.lease: float = message["leaseMs"] / 1000
        self.renewed_at = time.monotonic()
        self.times_out_at: float = self.renewed_at + message["timeoutMs"] / 1000
        self.cancellation = threading.Event()
        self.outcome: Outcome = {}
        self._secrets = Secrets(environment)
        self.log = AttemptLog(self._secrets)
        self._spawns = Spawns(self._secrets)
        self._read = partial(read, self)
        self._lock = threading.Lock()
        self._task: asyncio.Task[object] | None = None

    def __str__(self) -> str:
        return f"Attempt {self.message['attempt']} of run {self.message['runId']} of {self.message['job']}"

    def call(self, handler: Handler) -> Awaitable[object] | None:
        """Calls the handler in this thread. What an `async` one gives must then be passed to `wait_for`."""
        self.abort_if_lapsing()
        if self.outcome:
            return None
        token = current_log.set(self.log)
        try:
            params = self._secrets.fill(self.message["params"])
            value = handler(Run(self.message, params, self.cancellation, self.log, self._spawns, self._read))
            # Decorators hide whether a function is async, so the value decides.
            if inspect.isawaitable(value):
                return value
            self._succeed(value)
        except BaseException as error:
            self.fail(error)
        finally:
            current_log.reset(token)
        return None

    async def wait_for(self, work: Awaitable[object]) -> None:
        """Must be a task of its own, which an abort cancels."""
        self.abort_if_lapsing()
        self._task = asyncio.current_task()
        if self.outcome and inspect.iscoroutine(work):
            work.close()
            return
        token = current_log.set(self.log)
        try:
            self._succeed(await work)
        except BaseException as error:
            self.fail(error)
        finally:
            current_log.reset(token)

    def fail(self, error: BaseException) -> None:
        self._decide(outcome_of_error(error, self._secrets))

    def abort(self, cause: str) -> None:
        """Tells the handler to stop, unless it has returned."""
        if not self._decide({"outcome": "aborted", "error": cause}):
            return
        self.cancellation.set()
        if self._task:
            with suppress(RuntimeError):  # The application has closed its loop.
                self._task.get_loop().call_soon_threadsafe(self._task.cancel, cause)

    def abort_if_lapsing(self) -> None:
        """Also called just before the handler, since after a freeze its thread may be the first to wake."""
        if time.monotonic() >= self.renewed_at + self.lease * _SAFE_PART_OF_LEASE:
            self.abort("The worker could not renew the attempt's lease")

    def _succeed(self, value: object) -> None:
        self._decide(outcome_of_return(value, self._spawns.close(), self._secrets))

    def _decide(self, outcome: Outcome) -> bool:
        with self._lock:
            self.outcome = self.outcome or outcome
            return self.outcome is outcome
