"""How a setting is declared: its type, help, limits, role and the agents that use it, in one annotation."""

from typing import Annotated, Any, ClassVar, Literal

from msgspec import Meta, Struct

Schedule = Literal["constant", "linear", "exponential", "logarithmic"]
Widths = tuple[Annotated[int, Meta(ge=1, le=8192)], ...]
MAX_STEPS = 10**12

# task: the problem, its budget and its scoring. The agents of a sweep share it, and labels name every difference.
# recipe: how an agent learns the task.
# bookkeeping: has no effect on results, so runs that differ only in it count as the same experiment.
Role = Literal["task", "recipe", "bookkeeping"]
Subject = Literal["env", "agent"]


class Section(Struct, frozen=True, forbid_unknown_fields=True):
    """A table of a config file.

    Stored runs lack settings that were added after them, so a new setting's default must be the
    behaviour from before it existed.
    """

    # The defaults for this section's settings; see `doc`. Every section must give a role.
    role: ClassVar[Role]
    agents: ClassVar[tuple[str, ...]] = ()
    specific_to: ClassVar[tuple[Subject, ...]] = ()
    in_trial: ClassVar[bool] = False


def doc(
    description: str,
    *,
    role: Role | None = None,
    agents: tuple[str, ...] | None = None,
    specific_to: tuple[Subject, ...] | None = None,
    in_trial: bool | None = None,
    shared: bool = False,
    shapes_weights: bool = False,
    per_machine: bool = False,
    editable: bool = False,
    live: bool = False,
    **limits: Any,
) -> Meta:
    """Describe a setting. None takes the section's default, and `limits` are msgspec's, such as `ge`.

    role: whether it belongs to the task or the recipe, or is bookkeeping.
    agents: the agents that use it; empty for all.
    specific_to: a preset drops its value when given another environment, or an agent of another family.
    in_trial: the environment's trial depends on it. Configs that agree on these share one trial.
    shared: the agents of a sweep share it, although it is part of the recipe.
    shapes_weights: it fixes the shape or meaning of a learner's saved state, so --from needs the same value.
    per_machine: it is chosen to suit the machine, so a tuned preset leaves it out.
    editable: a stored run may be resumed with another value, although it is not bookkeeping.
    live: it can be changed while its run trains.
    """
    overrides = {"role": role, "agents": agents, "specific_to": specific_to, "in_trial": in_trial}
    declared = {
        **{name: value for name, value in overrides.items() if value is not None},
        "shared": shared,
        "shapes_weights": shapes_weights,
        "per_machine": per_machine,
        "editable": editable,
        "live": live,
    }
    return Meta(description=description, extra=declared, **limits)
