"""The record of a race of recipes, as a run's race.json and its status hold it."""

from msgspec import Struct

from gymdeck.engine.words import number


class Entrant(Struct):
    name: str
    # The steps that it trains in each heat, and its mean return in the evaluation that ends each.
    heat_steps: int = 0
    scores: list[float] = []
    # What it has played. Once it is out, this is final.
    steps: int = 0
    episodes: int = 0
    out: bool = False


class Race(Struct):
    """The first entrant is the best guess. It trains in the run's own folder until another is chosen."""

    entrants: list[Entrant]
    # Empty while the race goes on.
    chosen: str = ""
    # What was chosen and why, as one sentence.
    reason: str = ""

    @property
    def racing(self) -> list[Entrant]:
        return [entrant for entrant in self.entrants if not entrant.out]

    @property
    def heats(self) -> int:
        """Those that are over."""
        return max(len(entrant.scores) for entrant in self.entrants)

    def describe_heat(self, heat: int) -> str:
        """`heat` counts from 1."""
        scores = (f"{each.name} {number(each.scores[heat - 1])}" for each in self.entrants if len(each.scores) >= heat)
        return f"Heat {heat}: {', '.join(scores)}."

    def standings(self) -> str:
        """Each entrant's latest score."""
        return ", ".join(
            f"{each.name} {number(each.scores[-1] if each.scores else None)}{' (out)' * each.out}"
            for each in self.entrants
        )
