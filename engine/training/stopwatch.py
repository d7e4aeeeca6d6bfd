"""A run's active time."""

import threading
import time

_LOOK_SECONDS, _LONGEST_GAP = 0.1, 1.0


class Stopwatch:
    """It stands still while a run is paused and, after `watch`, while the process or its machine sleeps."""

    def __init__(self, seconds: float) -> None:
        self._seconds, self._going, self._watched = seconds, True, False
        self._earlier = 0.0
        self._clocks = time.monotonic(), time.process_time()
        self._guard = threading.Lock()

    def watch(self) -> None:
        """Look at the clock all the time, so that a long gap between two looks can only be sleep."""

        def look() -> None:
            while True:
                self.read()
                time.sleep(_LOOK_SECONDS)

        self._watched = True
        threading.Thread(target=look, daemon=True).start()

    def read(self) -> float:
        with self._guard:
            before, self._clocks = self._clocks, (time.monotonic(), time.process_time())
            passed = self._clocks[0] - before[0]
            if self._watched and passed > _LONGEST_GAP:
                # Work that holds the GIL keeps the watcher from looking too, but shows as processor time.
                passed = min(passed, self._clocks[1] - before[1] + _LOOK_SECONDS)
            self._seconds += passed * self._going
            return self._seconds

    def go_on_from(self, seconds: float) -> None:
        """Add the time of earlier workers. Of several checkpoints, the latest counts."""
        with self._guard:
            self._seconds += max(0.0, seconds - self._earlier)
            self._earlier = max(self._earlier, seconds)

    def stop(self) -> None:
        self.read()
        self._going = False

    def go(self) -> None:
        self.read()
        self._going = True
