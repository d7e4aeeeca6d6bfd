"""A run's whole configuration."""

from msgspec import Struct
from msgspec.structs import replace

from gymdeck.engine.config.sections.agent import AgentSettings, ExploreSettings
from gymdeck.engine.config.sections.env import EnvSettings
from gymdeck.engine.config.sections.games import AtariSettings, TableSettings
from gymdeck.engine.config.sections.run import About, LogSettings, RunSettings
from gymdeck.engine.config.sections.training import EvalSettings, ReplaySettings, TrainSettings
from gymdeck.engine.config.sections.variants import (
    ImaginationSettings,
    NafSettings,
    PpoSettings,
    SafetySettings,
)

FORMAT = 2


class Change(Struct, frozen=True, forbid_unknown_fields=True):
    """A live setting's new value, in force from the first round at or after `step`."""

    step: int
    key: str
    value: float


class RaceCost(Struct, frozen=True, forbid_unknown_fields=True):
    """What the losers of a race of recipes played. It is added to the run's counts at `step`, when the race ended."""

    step: int
    steps: int
    episodes: int
    # The winner's `settings_mark`. With other settings or another seed, it would not be the run that raced.
    mark: str

    def own_steps(self, steps: int) -> int:
        """A count of the run's steps without the losers'."""
        return steps - self.steps if steps >= self.step + self.steps else steps

    def spread(self, steps: float, episodes: float = 0) -> tuple[int, int]:
        """A row's counts with the losers', who trained beside the winner. Later rows have their steps already."""
        share = min(steps / max(1, self.step), 1)
        return round(steps + share * self.steps * (steps <= self.step)), round(episodes + share * self.episodes)


class Config(Struct, frozen=True, forbid_unknown_fields=True):
    format: int = FORMAT
    about: About = About()
    run: RunSettings = RunSettings()
    env: EnvSettings = EnvSettings()
    agent: AgentSettings = AgentSettings()
    explore: ExploreSettings = ExploreSettings()
    train: TrainSettings = TrainSettings()
    replay: ReplaySettings = ReplaySettings()
    eval: EvalSettings = EvalSettings()
    log: LogSettings = LogSettings()
    naf: NafSettings = NafSettings()
    ppo: PpoSettings = PpoSettings()
    imagination: ImaginationSettings = ImaginationSettings()
    safety: SafetySettings = SafetySettings()
    table: TableSettings = TableSettings()
    atari: AtariSettings = AtariSettings()
    changes: tuple[Change, ...] = ()
    race: RaceCost | None = None

    @property
    def is_baseline(self) -> bool:
        """A baseline has no budget and no target, which no run that trains can lack at once."""
        run = self.run
        ends = run.steps or run.episodes or run.minutes or run.patience or self.eval.target is not None
        return self.agent.name == "random" and not ends

    def for_evaluation(self) -> Config:
        """With the environment that evaluation plays."""
        env = replace(self.env, kwargs=self.env.kwargs | self.eval.kwargs)
        return replace(self, env=env, eval=replace(self.eval, kwargs={}))

    @property
    def updates_per_round(self) -> int:
        return max(1, round(self.train.updates_per_decision * self.train.collect_steps * self.env.count))
