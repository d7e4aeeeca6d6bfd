"""The rules of a race of recipes: who leads, who drops out, and when it is over. They see only scores."""

from gymdeck.engine.runs.race import Entrant, Race
from gymdeck.engine.words import number

# After the first of these heats only two go on, and after the second only one.
FIRST_CUT, LAST_HEAT = 3, 6
# A race lasts up to this many heats more while the second is catching up, or while all scores have been the same.
EXTRA_HEATS = 3
# As shares of all that the leader has gained: a gap that puts the second out early, and one too small to matter.
_FAR_BEHIND, _LEVEL = 0.7, 0.03


def rating(entrant: Entrant, heats: int | None = None) -> float:
    """Midway between its latest score and its best, because one evaluation can catch a good learner in a dip."""
    scores = entrant.scores[:heats]
    return (scores[-1] + max(scores)) / 2


def ranked(race: Race) -> list[Entrant]:
    """Those still racing, leader first. Among equals, the better guess leads."""
    return sorted(race.racing, key=lambda entrant: -rating(entrant)) if race.heats else race.racing


def losers(race: Race) -> list[Entrant]:
    """Who drops out after the latest heat."""
    scores = [score for entrant in race.entrants for score in entrant.scores]
    order, worst = ranked(race), min(scores)
    if race.heats >= LAST_HEAT + EXTRA_HEATS:
        return order[1:]
    if race.heats < FIRST_CUT or worst == max(scores) or len(order) < 2:
        return []
    leader, second = order[:2]
    gained, gap = rating(leader) - worst, rating(leader) - rating(second)
    earlier_gap = max(leader.scores[:-2]) - max(second.scores[:-2])
    # At the pace of the last two heats, it would close the gap within four more.
    catches_up = _LEVEL * gained < gap <= 2 * (earlier_gap - gap)
    stays = race.heats == FIRST_CUT or catches_up or (race.heats < LAST_HEAT and gap <= _FAR_BEHIND * gained)
    return order[1 + stays :]


def reason(race: Race, winner: Entrant, cause: str = "") -> str:
    """One sentence, which sets the winner against each rival as of that rival's last heat."""
    comparisons = []
    for rival in race.entrants:
        if rival is not winner and (heats := len(rival.scores)):
            own, theirs = rating(winner, heats), rating(rival)
            against = f"{number(own)} against {number(theirs)} for"
            comparisons.append(
                f"{'level with' if number(own) == number(theirs) else against} {rival.name} in heat {heats}"
            )
    if not comparisons:
        return f"Chose {winner.name}, the best guess: {cause or 'no other recipe was scored'}."
    return f"Chose {winner.name}: {f'{cause}, and ' if cause else ''}it rated {', and '.join(comparisons)}."
