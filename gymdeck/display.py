"""What the Python functions return: the dictionaries and lists of --json, which also show themselves in a notebook."""

import base64
import html
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from gymdeck.engine.analysis.compare import Comparison
from gymdeck.engine.analysis.documents import as_html, html_table
from gymdeck.engine.analysis.history import Axis
from gymdeck.engine.analysis.wording import Wording

# A larger video would weigh down the notebook's file.
_MOST_VIDEO_BYTES = 20_000_000
_SCREEN_DPI, _FIGURE_PIXELS = 200, 680


class _Shown:
    def __init__(self, content: Any, show: Callable[[], str], home: Path | None = None) -> None:
        """`show` gives its HTML, and is called only if a notebook asks. `home` holds the runs that it names."""
        super().__init__(content)  # type: ignore[call-arg]
        self._repr_html_, self.home = show, home

    def __reduce__(self) -> tuple[Any, ...]:
        """Copies, and what crosses to another process, are plain."""
        plain = dict if isinstance(self, dict) else list
        return plain, (plain(self),)  # type: ignore[call-overload]


class Report(_Shown, dict[str, Any]):
    pass


class Reports(_Shown, list[dict[str, Any]]):
    pass


def table(rows: Sequence[Sequence[str]], *, has_header: bool = True) -> str:
    cells = [list(map(html.escape, row)) for row in rows]
    return html_table(cells[0], cells[1:]) if has_header else html_table([], cells)


def comparison_with_figure(comparison: Comparison, axis: Axis, wording: Wording) -> str:
    if not any(summary.seeds for summary in comparison.summaries):
        return as_html(comparison, wording)
    from gymdeck.engine.analysis.plot import draw_figure

    figure = _as_address(draw_figure(comparison, axis, wording, "png", _SCREEN_DPI), "image/png")
    return f'{as_html(comparison, wording)}<img src="{figure}" width="{_FIGURE_PIXELS}" alt="Learning curves">'


def video(path: Path) -> str:
    if path.stat().st_size > _MOST_VIDEO_BYTES:
        return f"<p>{html.escape(str(path))} is too large to show here.</p>"
    if path.suffix.lower() == ".gif":
        return f'<img src="{_as_address(path.read_bytes(), "image/gif")}" alt="The policy playing">'
    return f'<video src="{_as_address(path.read_bytes(), "video/mp4")}" controls loop></video>'


def _as_address(content: bytes, kind: str) -> str:
    return f"data:{kind};base64,{base64.b64encode(content).decode()}"
