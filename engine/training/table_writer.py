"""Appending to one of a run's tables, from the row at which a checkpoint left it."""

import os
import zlib
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import NamedTuple

from gymdeck.engine.archive import Tree
from gymdeck.engine.files import write_whole
from gymdeck.engine.runs.contents import Table
from gymdeck.engine.runs.folder import Run
from gymdeck.engine.runs.headers import join_header, split_cells
from gymdeck.engine.runs.tables import COLUMNS, scan
from gymdeck.engine.training.superseded import Superseded


class Mark(NamedTuple):
    """A table as it was at a checkpoint."""

    rows: int = 0
    # The first cell of its last row. That column only rises.
    last: int = -1
    size: int = 0
    # None in checkpoints of format 1.
    checksum: int | None = 0
    # The columns after the table's standard ones.
    added: Sequence[str] = ()


class TableWriter:
    def __init__(self, run: Run, table: Table, mark: Mark, superseded: Superseded) -> None:
        """Whatever the file holds beyond the mark, or other than as it was written, goes to `superseded`."""
        self._table, self._superseded = table, superseded
        self._path = run.table_file(table)
        self._columns = dict.fromkeys((*COLUMNS[table], *mark.added))
        self.notices: list[str] = []
        self._path.touch()
        content = self._path.read_bytes()
        kept = content[: mark.size]
        if len(kept) == mark.size and zlib.crc32(kept) == mark.checksum:
            if later := content[mark.size :].removeprefix(self._header):
                write_whole(superseded.place(self._path), self._header + later)
            os.truncate(self._path, mark.size)
        elif (kept := self._mended(mark)) != content:
            if content:
                write_whole(superseded.place(self._path), content)
            write_whole(self._path, kept)
        self.size, self.checksum, self.rows = len(kept), zlib.crc32(kept), kept.count(b"\n") - 1
        self._file = self._path.open("a+b")
        if not kept:
            self._write(self._header)

    def append(self, row: Mapping[str, float | None]) -> None:
        """A value under a new name adds a column, which is empty in the earlier rows."""
        if new := [name for name, value in row.items() if name not in self._columns and value is not None]:
            self._add_columns(new)
        self._write(",".join([_cell(row.get(name)) for name in self._columns]).encode() + b"\n")

    def state(self) -> Tree:
        """Its part of a `Mark`."""
        return {"size": self.size, "checksum": self.checksum, "added": list(self._columns)[len(COLUMNS[self._table]) :]}

    def flush(self) -> None:
        self._file.flush()

    def close(self) -> None:
        self._file.close()

    def sync(self) -> None:
        """Put every row on the disk, under the table's name even if another program deleted or replaced the file."""
        self._file.flush()
        os.fsync(self._file.fileno())
        with suppress(FileNotFoundError):
            if os.path.samestat(os.fstat(self._file.fileno()), self._path.stat()):
                return
            write_whole(self._superseded.place(self._path), self._path.read_bytes())
        with self._file as own:
            own.seek(0)
            write_whole(self._path, own.read())
        self._file = self._path.open("a+b")

    @property
    def _header(self) -> bytes:
        return join_header(self._columns).encode()

    def _write(self, line: bytes) -> None:
        self._file.write(line)
        self.size, self.checksum, self.rows = self.size + len(line), zlib.crc32(line, self.checksum), self.rows + 1

    def _add_columns(self, names: list[str]) -> None:
        self.sync()
        self._columns |= dict.fromkeys(names)
        with self._file as own:
            own.seek(0)
            content = self._header + own.read().partition(b"\n")[2].replace(b"\n", b"," * len(names) + b"\n")
        write_whole(self._path, content)
        self.size, self.checksum = len(content), zlib.crc32(content)
        self._file = self._path.open("a+b")

    def _mended(self, mark: Mark) -> bytes:
        """The readable rows up to the mark, in gymdeck's own spelling."""
        lines, columns = scan(self._path, self._table), list(self._columns)
        header = split_cells(next(lines).text)
        rows, unended = {}, None
        for line in lines:
            cells = dict(zip(header, line.text.rstrip().split(","), strict=False))
            if not line.problem and cells.get(columns[0]) and (key := float(cells[columns[0]])) <= mark.last:
                rows[key] = ",".join(cells.get(name, "") for name in columns).encode() + b"\n"
                unended = None if line.ended else key

        def joined() -> bytes:
            return self._header + b"".join(rows[key] for key in sorted(rows))

        if len(content := joined()) == mark.size and mark.checksum in (None, zlib.crc32(content)):
            return content
        if unended is not None:
            del rows[unended]  # Its last number may be cut short.
        name, lost = self._path.name, mark.rows - len(rows)
        fault = f"lacks {lost:,} of its {mark.rows:,} rows" if lost > 0 else "was edited"
        self.notices.append(f"{name} {fault}. Training is not affected, and the table goes on from what it holds.")
        return joined()


def _cell(value: float | None) -> str:
    return "" if value is None else str(value) if isinstance(value, int) else f"{value:.9g}"
