"""Settings of NAF and PPO, and the options for off-policy agents."""

from gymdeck.engine.config.agents import OFF_POLICY
from gymdeck.engine.config.sections.base import Section


class NafSettings(Section, frozen=True):
    """NAF's heads. Its shared trunk is agent.layers."""

    agents = ("naf",)


class PpoSettings(Section, frozen=True):
    """Proximal policy optimisation."""

    agents = ("ppo",)


class ImaginationSettings(Section, frozen=True):
    """Extra training data from a learned model of the environment."""

    agents = OFF_POLICY


class SafetySettings(Section, frozen=True):
    """Handing control to a safe policy where a fall looks likely."""

    agents = OFF_POLICY
