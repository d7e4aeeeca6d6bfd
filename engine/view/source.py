"""Which policy the live view plays."""

import time
from contextlib import suppress
from pathlib import Path

from gymdeck.engine.errors import InputError
from gymdeck.engine.policy.policy import Policy
from gymdeck.engine.policy.store import read_policy
from gymdeck.engine.runs.commands import Command, post
from gymdeck.engine.runs.folder import Run
from gymdeck.engine.runs.policies import load_policy
from gymdeck.engine.view.messages import LIVE

_SECONDS_BETWEEN_REQUESTS = 2.0
_SECONDS_BETWEEN_LOOKS = 0.2


class _Changing(Policy):
    """A policy whose weights can be replaced in the middle of an episode."""

    def adopt(self, newer: Policy) -> None:
        self.weights, self.scaling, self.env_steps = newer.weights, newer.scaling, newer.env_steps
        self._unpacked = newer._unpacked


class Source:
    """A run's checkpoint; or with LIVE, whatever its worker has learned so far."""

    def __init__(self, run: Run, checkpoint: str) -> None:
        self.policy: _Changing | None = None
        self.label = ""
        self._run, self._follows = run, checkpoint == LIVE
        self._request: Path | None = None
        self._asked = self._looked = float("-inf")
        if not self._follows:
            self._take(
                load_policy(run, checkpoint), f"checkpoint {checkpoint}" if checkpoint.isdecimal() else checkpoint
            )

    def update(self) -> None:
        """Cheap enough to call at each step."""
        now = time.monotonic()
        if not self._follows or now - self._looked < _SECONDS_BETWEEN_LOOKS:
            return
        self._looked = now
        if not self._run.status().live:
            self._request = None
            if self.label != "best":
                with suppress(InputError):  # It has saved nothing yet.
                    self._take(load_policy(self._run, "best"), "best")
        elif self._request is None and now - self._asked > _SECONDS_BETWEEN_REQUESTS:
            self._request, self._asked = post(self._run, Command("publish")), now
        elif self._request and not self._request.exists():
            self._request = None
            if self._run.live_file.exists():
                self._take(read_policy(self._run.live_file), LIVE)

    def _take(self, policy: Policy, label: str) -> None:
        # In a race, another recipe may have taken the lead.
        if not self.policy or self.policy.spec != policy.spec:
            self.policy = _Changing(policy.spec, policy.weights, policy.scaling)
        self.policy.adopt(policy)
        self.label = label
