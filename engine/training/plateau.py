"""The rule that decides whether a run has stopped improving."""

from msgspec import Struct

# An improvement beats the last one by this share of all that was gained since the worst evaluation.
_LEAST_GAIN = 0.01
_FEWEST_EVALUATIONS = 5


class Plateau(Struct):
    # The score and the step of the last improvement, and the evaluations since.
    score: float | None = None
    step: int = 0
    evaluations: int = 0
    worst: float = 0.0
    # The step of the latest evaluation.
    latest: int = 0

    def note(self, step: int, score: float) -> None:
        self.worst = score if self.score is None else min(self.worst, score)
        self.latest, self.evaluations = step, self.evaluations + 1
        if self.score is None or score > self.score + _LEAST_GAIN * (self.score - self.worst):
            self.score, self.step, self.evaluations = score, step, 0

    def is_reached(self, patience: int) -> bool:
        """Slow learners improve seldom, so the wait is at least as long as it took to come this far."""
        return self.evaluations >= _FEWEST_EVALUATIONS and self.latest - self.step >= max(patience, self.step)
