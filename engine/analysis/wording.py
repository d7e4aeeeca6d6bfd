"""The user's own words for a table or a figure."""

from collections.abc import Sequence
from typing import NamedTuple

from gymdeck.engine.analysis.compare import Comparison
from gymdeck.engine.analysis.metrics import RETURN
from gymdeck.engine.errors import InputError


class Wording(NamedTuple):
    title: str = ""
    xlabel: str = ""
    # One for each metric that was asked for, in their order.
    ylabels: Sequence[str] = ()

    def metric_names(self, comparison: Comparison) -> dict[str, str]:
        """By key, for axes and columns."""
        if len(self.ylabels) > len(comparison.asked):
            raise InputError("There are more --ylabel than --metric. For the return too, give --metric return.")
        own = dict(zip(comparison.asked, self.ylabels, strict=False))
        return {key: own.get(key, "Return" if key == RETURN else key) for key in comparison.keys}
