"""The rules of a race of recipes: who leads, who drops out, and when it is over. They see only scores."""

from gymdeck.engine.runs.race import Entrant, Race
from gymdeck.engine.words import number

# After the first of these heats only two go on, and after the second only one.
FIRST_CUT, LAST_HEAT = 3, 6
# A race in which nobody has yet scored differently from anybody lasts up to this many heats more.
EXTRA_HEATS = 3
# From the first cut on, an entrant drops out if it is behind by this share of all that the leader has gained.
_FAR_BEHIND = 0.6


def rating(entrant: Entrant) -> float:
    """Midway between its latest score and its best, because one evaluation can catch a good learner in a dip."""
    return (entrant.scores[-1] + max(entrant.scores)) / 2


def ranked(race: Race) -> list[Entrant]:
    """Those still racing, leader first. Among equals, the better guess leads."""
    return sorted(race.racing, key=lambda entrant: -rating(entrant)) if race.heats else race.racing


def losers(race: Race) -> list[Entrant]:
    """Who drops out after the latest heat."""
    scores = [score for entrant in race.entrants for score in entrant.scores]
    order, worst = ranked(race), min(scores)
    if race.heats < FIRST_CUT or (worst == max(scores) and race.heats < LAST_HEAT + EXTRA_HEATS):
        return []
    lead = rating(order[0])
    near = [each for each in order[1:2] if lead - rating(each) <= _FAR_BEHIND * (lead - worst)]
    return order[1 + len(near) * (race.heats < LAST_HEAT) :]


def reason(race: Race, winner: Entrant, cause: str = "") -> str:
    """One sentence. Rivals' scores are their best, so that the winner's lead is not overstated."""
    rivals = [
        f"{number(max(each.scores))} for {each.name}" for each in race.entrants if each is not winner and each.scores
    ]
    if not (winner.scores and rivals):
        return f"Chose {winner.name}, the best guess: {cause or 'no other recipe was scored'}."
    scores = f"its best evaluation scored {number(max(winner.scores))}, against {' and '.join(rivals)}"
    return f"Chose {winner.name}: {f'{cause}, and ' if cause else ''}{scores}."
