"""What the app and its helper processes say to each other."""

from msgspec import Struct

# Text, its colour and the colour behind it, both as 0xRRGGBB.
Span = tuple[str, int, int]
Picture = list[list[Span]]
# The checkpoint that means: the policy in training, and the best one once training is over.
LIVE = "live"


class View(Struct, frozen=True):
    """The size and the controls of the live view."""

    columns: int
    rows: int
    dark: bool = True
    speed: float = 1.0
    paused: bool = False
    # How often the viewer has asked for the next episode.
    skips: int = 0


class Frame(Struct):
    # No larger than the view. The viewer centres it.
    picture: Picture = []
    # Which policy plays; empty while the run has none.
    source: str = ""
    env_steps: int = 0
    episode: int = 0
    step: int = 0
    score: float | None = None
    last_score: float | None = None
    # Continuous actions by name, between −1 and 1. Discrete ones are 1 if chosen, and else 0.
    actions: list[tuple[str, float]] = []
    discrete: bool = False
    error: str | None = None
    # What to know about the code that plays, such as that the originals have changed.
    notices: list[str] = []


class Band(Struct):
    """One setting's mean over seeds, with its 95% interval."""

    group: int
    table: str
    column: str
    axis: str
    x: list[float]
    mean: list[float]
    low: list[float]
    high: list[float]


class Compared(Struct):
    # A header, then a row for each group.
    table: list[tuple[str, ...]]
    # The names of the runs that share a setting.
    groups: list[list[str]]
    notes: list[str]
    bands: list[Band]
