"""Writing a comparison to files: figures and tables."""

import re
from collections.abc import Sequence
from pathlib import Path

import msgspec

from gymdeck.engine.analysis.compare import Comparison
from gymdeck.engine.analysis.documents import MARK, as_csv, as_latex, as_markdown
from gymdeck.engine.analysis.history import Axis
from gymdeck.engine.analysis.wording import Wording
from gymdeck.engine.errors import InputError
from gymdeck.engine.export.destination import check_output
from gymdeck.engine.files import write_whole

# How each kind of table begins.
_TABLES = {
    ".md": f"<!-- {MARK}",
    ".tex": f"% {MARK}",
    ".csv": r"label,.*\bseeds,mean_return,",
    ".json": r'\[\s*{\s*"label"',
}
_SUFFIXES = (".png", ".svg", ".pdf", *_TABLES)


def check_outputs(paths: Sequence[Path]) -> None:
    for path in paths:
        if path.suffix.lower() not in _SUFFIXES:
            raise InputError(f"{path} must end in one of {', '.join(_SUFFIXES)}.")
        check_output(path)
        # A slip of the Tab key must not cost a thesis, or its data.
        if (mark := _TABLES.get(path.suffix.lower())) and path.is_file():
            with path.open("rb") as file:
                if (start := file.read(10_000)) and not re.match(mark, start.decode("utf-8-sig", "replace")):
                    raise InputError(f"{path} exists, and is not a table that gymdeck wrote. Choose another name.")


def write_outputs(comparison: Comparison, paths: Sequence[Path], axis: Axis, wording: Wording) -> None:
    """No file is written until all are made."""
    wording.metric_names(comparison)
    for path, content in {path: _content(comparison, path, axis, wording) for path in paths}.items():
        path.parent.mkdir(parents=True, exist_ok=True)
        write_whole(path, content)


def _content(comparison: Comparison, path: Path, axis: Axis, wording: Wording) -> bytes:
    match path.suffix.lower():
        case ".csv":
            return as_csv(comparison).encode()
        case ".json":
            return msgspec.json.format(msgspec.json.encode(comparison.summaries))
        case ".md":
            return as_markdown(comparison, wording).encode()
        case ".tex":
            return as_latex(comparison, wording, path.stem).encode()
        case suffix:
            # Imported here because Matplotlib takes longer to load than a table takes to make.
            from gymdeck.engine.analysis.plot import draw_figure

            return draw_figure(comparison, axis, wording, suffix[1:])
