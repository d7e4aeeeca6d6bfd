"""How a setting is declared: its type, help, limits and the agents that use it, in one annotation."""

from typing import Annotated, Any, ClassVar, Literal

from msgspec import Meta, Struct

Schedule = Literal["constant", "linear", "exponential", "logarithmic"]
Widths = tuple[Annotated[int, Meta(ge=1, le=8192)], ...]
MAX_STEPS = 10**12


class Section(Struct, frozen=True, forbid_unknown_fields=True):
    """A table of a config file.

    Stored runs lack settings that were added after them, so a new setting's default must be the
    behaviour from before it existed.
    """

    # The agents that use this section, unless a setting names its own. Empty for all.
    agents: ClassVar[tuple[str, ...]] = ()


def doc(description: str, *, agents: tuple[str, ...] = (), live: bool = False, **limits: Any) -> Meta:
    """Describe a setting. A `live` one can be changed while its run trains."""
    return Meta(description=description, extra={"agents": agents, "live": live}, **limits)
