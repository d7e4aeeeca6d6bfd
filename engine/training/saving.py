"""Writing, pruning and choosing checkpoints."""

from gymdeck.engine.archive import DamagedError, Tree, load_tree, save_tree
from gymdeck.engine.config.settings import Config
from gymdeck.engine.errors import RunError
from gymdeck.engine.replay import segments
from gymdeck.engine.replay.buffer import Replay
from gymdeck.engine.runs.checkpoints import checkpoint_path, list_checkpoints
from gymdeck.engine.runs.folder import Run
from gymdeck.engine.runs.resuming import ResumePoint, find_resume_point


class Saver:
    def __init__(self, run: Run, replay: Replay, keep: int) -> None:
        self._run, self._replay, self._keep = run, replay, keep
        self._spans: list[segments.Span] = []
        self.count = 0

    def save(self, state: Tree, env_steps: int, kept: bool) -> None:
        """The checkpoint counts from the rename of its one file, which comes after its replay is on disk."""
        spans = segments.save_new_rows(self._replay, self._run.replay, self._spans)
        save_tree(checkpoint_path(self._run, self.count + 1, env_steps, kept), {**state, "replay": spans})
        self._spans, self.count = spans, self.count + 1
        self._prune()

    def load(self, config: Config) -> ResumePoint:
        """The newest whole checkpoint, with its replay loaded. No file changes."""
        status = self._run.status()
        point = find_resume_point(
            self._run, config, status, lambda folder, spans: segments.load_rows(self._replay, folder, spans)
        )
        self._spans = point.state["replay"] if point.state else []
        self.count = max([status.checkpoints, *(each.number for each in list_checkpoints(self._run))])
        return point

    def tidy(self, point: ResumePoint) -> None:
        """Put aside what is of no use, once it is certain that the run goes on."""
        for checkpoint in point.spoiled:
            checkpoint.path.rename(checkpoint.path.with_suffix(".damaged"))
        for folder in (self._run.path, self._run.checkpoints):
            for leftover in folder.glob(".*.npz.*.partial"):
                leftover.unlink()

    def _prune(self) -> None:
        """The newest few stay whole. Of older ones, those marked as kept stay, without their replay."""
        checkpoints = list_checkpoints(self._run)
        for checkpoint in checkpoints[: -self._keep]:
            if not checkpoint.kept:
                checkpoint.path.unlink()
        needed = list(self._spans)
        for checkpoint in checkpoints[-self._keep : -1]:
            try:
                needed += load_tree(checkpoint.path, "replay")["replay"]
            except DamagedError:
                continue
            except RunError:
                return  # It may be readable again later, and then needs its replay.
        segments.delete_others(self._run.replay, needed)
