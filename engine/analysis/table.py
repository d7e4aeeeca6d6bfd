"""A comparison as text cells, and as CSV."""

import csv
import io
from collections import Counter

import msgspec

from gymdeck.engine.analysis.compare import Comparison, Summary
from gymdeck.engine.words import duration, number

HEADER = ("SETTING", "SEEDS", "MEAN [95%]", "IQM [95%]", "REACHED", "STEPS", "TIME")


def table_rows(comparison: Comparison) -> list[tuple[str, ...]]:
    """The cells under HEADER."""
    return [
        (
            summary.label,
            _seeds(summary),
            _with_interval(summary.mean_return, summary.mean_low, summary.mean_high),
            _with_interval(summary.iqm_return, summary.iqm_low, summary.iqm_high),
            "–" if summary.target is None or not summary.seeds else f"{summary.reached}/{summary.seeds}",
            "–" if summary.steps_to_target is None else f"{summary.steps_to_target:,.0f}",
            duration(summary.seconds_to_target),
        )
        for summary in comparison.summaries
    ]


def as_csv(comparison: Comparison) -> str:
    """A row for each setting, with a column for each setting that differs."""
    rows = []
    for summary in comparison.summaries:
        row = msgspec.structs.asdict(summary)
        row["scores"] = " ".join(map(repr, summary.scores.values()))
        row["runs"], row["unfinished"] = " ".join(summary.scores), " ".join(summary.unfinished)
        row["left_out"] = "; ".join(f"{name} ({reason})" for name, reason in summary.left_out.items())
        row |= row.pop("settings")
        rows.append({key: _as_text(value) for key, value in row.items()})
    text = io.StringIO()
    writer = csv.DictWriter(text, list(dict.fromkeys(key for row in rows for key in row)), lineterminator="\n")
    writer.writeheader()
    writer.writerows(rows)
    return text.getvalue()


def _seeds(summary: Summary) -> str:
    reasons = Counter("left out" if " " in reason else reason for reason in summary.left_out.values())
    others = ", ".join(f"+{count} {reason}" for reason, count in reasons.items())
    return f"{summary.seeds} ({others})" if others else str(summary.seeds)


def _with_interval(value: float | None, low: float | None, high: float | None) -> str:
    return number(value) if low is None else f"{number(value)} [{number(low)}, {number(high)}]"


def _as_text(value: object) -> object:
    """Keep a spreadsheet from taking a user's text for a formula."""
    if not isinstance(value, str) or not value.startswith(("=", "+", "-", "@", "\t", "\r")):
        return value
    return value if set(value) <= set("0123456789.e+- ") else f"'{value}"
