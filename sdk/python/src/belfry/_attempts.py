"""The attempts that a worker holds, from their claim until Belfry has their result."""

import threading
import time
from collections import Counter
from collections.abc import Callable

from ._attempt import Attempt

_MOST_UNSENT_RESULTS = 1000


class Attempts:
    def __init__(self) -> None:
        self._changed = threading.Condition()
        self._held: dict[tuple[str, int], Attempt] = {}
        # Those whose handler has not returned, each with its queue.
        self._running: dict[Attempt, str] = {}
        self._taken: Counter[str] = Counter()

    def add(self, attempt: Attempt, queue: str) -> bool:
        """Returns False for one that the worker already has."""
        with self._changed:
            if attempt.key in self._held:
                return False
            self._held[attempt.key] = attempt
            self._running[attempt] = queue
            self._taken[queue] += 1
            self._changed.notify_all()
            return True

    def free_slot(self, attempt: Attempt) -> bool:
        """Returns False if it was already freed."""
        with self._changed:
            if attempt not in self._running:
                return False
            self._taken[self._running.pop(attempt)] -= 1
            self._changed.notify_all()
            return True

    def remove(self, attempts: list[Attempt]) -> None:
        with self._changed:
            for attempt in attempts:
                del self._held[attempt.key]
            self._changed.notify_all()

    def held(self) -> list[Attempt]:
        with self._changed:
            return list(self._held.values())

    def running(self) -> list[Attempt]:
        with self._changed:
            return list(self._running)

    def room(self, queue: str, concurrency: int) -> int:
        """How many runs the worker may claim."""
        with self._changed:
            is_behind = len(self._held) - len(self._running) >= _MOST_UNSENT_RESULTS
            return 0 if is_behind else max(concurrency - self._taken[queue], 0)

    def wait_until(self, condition: Callable[[], object], timeout: float | None = None) -> None:
        """Checks at every change. Call `wake` when the condition also reads something else, and that changes."""
        with self._changed:
            self._changed.wait_for(condition, timeout and min(timeout, threading.TIMEOUT_MAX))

    def wake(self) -> None:
        with self._changed:
            self._changed.notify_all()

    def watch_deadlines(self, closed: threading.Event) -> None:
        """Stops handlers whose time is up. It sends no request, so no outage can delay it."""
        while not closed.wait(0.05):
            self.wait_until(lambda: self._running or closed.is_set())
            now = time.monotonic()
            for attempt in self.running():
                if now >= attempt.times_out_at:
                    attempt.abort("The attempt timed out")
                else:
                    attempt.abort_if_lapsing()
