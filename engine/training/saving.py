"""Writing, pruning and choosing checkpoints."""

from contextlib import suppress

from gymdeck.engine.archive import DamagedError, Tree, load_tree, save_tree
from gymdeck.engine.errors import RunError
from gymdeck.engine.replay import segments
from gymdeck.engine.replay.buffer import Replay
from gymdeck.engine.runs.checkpoints import Checkpoint, checkpoint_path, list_checkpoints
from gymdeck.engine.runs.folder import Run


class Saver:
    def __init__(self, run: Run, replay: Replay, keep: int) -> None:
        self._run, self._replay, self._keep = run, replay, keep
        self._folder = run.checkpoints / "replay"
        self._spans: list[segments.Span] = []
        self.count = 0
        for folder in (run.path, run.checkpoints):
            for leftover in folder.glob(".*.npz.*.partial"):
                leftover.unlink()

    def save(self, state: Tree, env_steps: int, kept: bool) -> None:
        """The checkpoint counts from the rename of its one file, which comes after its replay is on disk."""
        spans = segments.save_new_rows(self._replay, self._folder, self._spans)
        save_tree(checkpoint_path(self._run, self.count + 1, env_steps, kept), {**state, "replay": spans})
        self._spans, self.count = spans, self.count + 1
        self._prune()

    def load(self, notices: list[str]) -> Tree | None:
        """The newest whole checkpoint, with its replay loaded, or None to start from the beginning."""
        damaged: list[Checkpoint] = []
        state = None
        for checkpoint in reversed(list_checkpoints(self._run)):
            self.count = max(self.count, checkpoint.number)
            try:
                state = self._read(checkpoint)
                break
            except DamagedError as error:
                damaged.append(checkpoint)
                notices.append(f"Checkpoint {checkpoint.number} cannot be used: {error}")
        if damaged:
            if state is None and self.count > 1:
                raise RunError(f"No checkpoint is whole. {notices[0]} Restore the folder from a copy, or use --from.")
            notices.append(f"Falling back to {f'checkpoint {checkpoint.number}' if state else 'the start'}.")
        for checkpoint in damaged:
            checkpoint.path.rename(checkpoint.path.with_suffix(".damaged"))
        return state

    def _read(self, checkpoint: Checkpoint) -> Tree:
        state = load_tree(checkpoint.path)
        try:
            segments.load_rows(self._replay, self._folder, state["replay"])
        except DamagedError:
            self._replay.end = 0
            raise
        self._spans = state["replay"]
        return state

    def _prune(self) -> None:
        """The newest few stay whole. Of older ones, those marked as kept stay, without their replay."""
        checkpoints = list_checkpoints(self._run)
        for checkpoint in checkpoints[: -self._keep]:
            if not checkpoint.kept:
                checkpoint.path.unlink()
        needed = list(self._spans)
        for checkpoint in checkpoints[-self._keep : -1]:
            with suppress(DamagedError):
                needed += load_tree(checkpoint.path, "replay")["replay"]
        segments.delete_others(self._folder, needed)
