"""The header of a run's table. The app reads it too, and has to start without NumPy."""

import csv
import io
from collections.abc import Iterable

# A name in `info` has its column under this prefix, which also keeps a spreadsheet from taking it for a formula.
INFO = "info."


def join_header(names: Iterable[str]) -> str:
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerow(names)
    return text.getvalue()


def split_cells(text: str) -> list[str]:
    """Those of a header or a row, however a spreadsheet has saved it."""
    try:
        cells = [cell.strip() for cell in next(csv.reader([text], skipinitialspace=True))]
    except csv.Error:
        return [text]
    return [cell if cell.startswith(INFO) else cell.lower() for cell in cells]
