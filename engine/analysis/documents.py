"""A comparison's table as Markdown, LaTeX, HTML and CSV. In each, the user's text stays text."""

import csv
import html
import io
import re
from typing import Any

from gymdeck.engine.analysis.compare import Comparison
from gymdeck.engine.analysis.metrics import RETURN
from gymdeck.engine.analysis.notes import caveats, left_out, method
from gymdeck.engine.analysis.table import Cell, Grid, grid
from gymdeck.engine.analysis.wording import Wording
from gymdeck.engine.runs.headers import INFO

# In the first line of a table, so that it can be told from a text of the user's own.
MARK = "Written by gymdeck compare"
_MOST_NAMED = 5
# About as many letters as fit in a line of an article.
_LINE = 76
# A metric of one of these names would take the place of a column.
_OTHER_COLUMNS = ("mean", "against", "reached", "steps_to_target", "left_out")
_LATEX = {
    **{letter: f"\\{letter}" for letter in "&%$#_{}"},
    # After a line's end, these would be read as its options.
    **{letter: f"{{{letter}}}" for letter in "[*"},
    **{"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}", '"': "''"},
    **{"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}"},
    **{"−": "$-$", "–": "--", "“": "``", "”": "''", "…": r"\dots{}", "≤": r"$\leq$", "≥": r"$\geq$"},
    # pdfLaTeX has no Greek letters in text, and labels in this field are full of them.
    **{
        letter: f"$\\{name}$"
        for letter, name in zip(
            "αβγδεηθκλμπρστφωΔ",
            "alpha beta gamma delta varepsilon eta theta kappa lambda mu pi rho sigma tau phi omega Delta".split(),  # noqa: SIM905
            strict=True,
        )
    },
}


def as_markdown(comparison: Comparison, wording: Wording) -> str:
    def escape(text: str) -> str:
        return re.sub(r"([\\`*\[\]<>|~&$]|(?<![^\W_])_|_(?![^\W_]))", r"\\\1", " ".join(text.split()))

    def cell(each: Cell) -> str:
        text = f"**{each.text}**" if each.is_clear else each.text if each.interval else escape(each.text)
        return f"{text} {each.interval}".strip()

    table, caption = _parts(comparison, wording)
    rows = [list(map(escape, table.header)), [":--", *["--:"] * (len(table.header) - 1)]]
    rows += [list(map(cell, row)) for row in table.rows + table.differences]
    title = [f"**{escape(wording.title)}**", ""] if wording.title else []
    lines = [f"<!-- {MARK}. -->", "", *title, *(f"| {' | '.join(row)} |" for row in rows), "", escape(caption)]
    return "\n".join(lines) + "\n"


def as_latex(comparison: Comparison, wording: Wording, name: str) -> str:
    """A `tabular`, or with a title a whole `table` with the label `tab:NAME`. It needs no package."""

    def escape(text: str) -> str:
        return "".join(_LATEX.get(letter, letter) for letter in " ".join(text.split()))

    def halves(each: Cell) -> tuple[str, str]:
        if not (each.interval or each.verdict or re.fullmatch(r"-[\d.,]+", each.text)):
            return escape(each.text), ""
        text, interval = (part.replace("-", "$-$") for part in each[:2])
        return rf"\textbf{{{text}}}" if each.is_clear else text, interval and rf"{{\footnotesize {interval}}}"

    def lines(rows: list[list[Cell]]) -> list[str]:
        found = [r"\midrule"] * bool(rows)
        for label, *others in rows:
            first, minus, second = label.text.partition(" − ")
            pairs = [(escape(first), escape(minus + second)), *map(halves, others)]
            parts = zip(*pairs, strict=True) if is_wide else [[" ".join(filter(None, pair)) for pair in pairs]]
            found += [" & ".join(cells) + r" \\" for cells in parts if any(cells)]
        return found

    table, caption = _parts(comparison, wording)
    columns = zip(map(Cell, table.header), *table.rows, *table.differences, strict=True)
    # A wide table has its intervals below their means.
    is_wide = sum(2 + max(len(each.text) + 0.8 * len(each.interval) for each in column) for column in columns) > _LINE
    body = [
        # Within braces, so that the stand-ins for booktabs' rules reach nothing else.
        "{" + "".join(rf"\providecommand{{\{rule}rule}}{{\hline}}" for rule in ("top", "mid", "bottom")) + "%",
        rf"\sbox0{{\begin{{tabular}}{{@{{}}l{'r' * (len(table.header) - 1)}@{{}}}}",
        r"\toprule",
        " & ".join(map(escape, table.header)) + r" \\",
        *lines(table.rows),
        *lines(table.differences),
        r"\bottomrule",
        r"\end{tabular}}%",
        "% If it is too wide, and graphicx is loaded, it shrinks to fit.",
        r"\ifdim\wd0>\linewidth\ifdefined\resizebox\sbox0{\resizebox{\linewidth}{!}{\usebox0}}\fi\fi\usebox0}",
    ]
    if wording.title:
        title, label = escape(wording.title).removesuffix("."), re.sub(r"[^A-Za-z0-9]+", "-", name)
        head = [r"\centering", rf"\caption[{{{title}}}]{{{title}. {escape(caption)}}}", rf"\label{{tab:{label}}}"]
        body = [r"\begin{table}[htbp]", *head, r"\smallskip", *body, r"\end{table}"]
    else:
        body.insert(0, f"% {escape(caption)}")
    return "\n".join([f"% {MARK}.", *body]) + "\n"


def as_html(comparison: Comparison, wording: Wording) -> str:
    def cell(each: Cell) -> str:
        text = f"<b>{html.escape(each.text)}</b>" if each.is_clear else html.escape(each.text)
        return f"{text} <small>{each.interval} {each.verdict}</small>"

    table, caption = _parts(comparison, wording)
    rows = [list(map(cell, row)) for row in table.rows + table.differences]
    return html_table(list(map(html.escape, table.header)), rows, html.escape(caption))


def html_table(header: list[str], rows: list[list[str]], note: str = "") -> str:
    """From cells that are HTML already. The classes keep a notebook from reading dollar signs as mathematics."""

    def line(tag: str, cells: list[str]) -> str:
        return f"<tr>{''.join(f'<{tag}>{each}</{tag}>' for each in cells)}</tr>"

    body = line("th", header) * bool(header) + "".join(line("td", row) for row in rows)
    return f'<div class="tex2jax_ignore mathjax_ignore"><table>{body}</table><p>{note}</p></div>'


def as_csv(comparison: Comparison) -> str:
    """A row for each group. Columns that would be empty throughout are left out."""
    named = dict.fromkeys(key for group in comparison.groups for key in group.named)
    rows = []
    for summary in comparison.summaries:
        row: dict[str, Any] = {"label": summary.label, **{key: summary.settings.get(key) for key in named}}
        row |= {name: getattr(summary, name) for name in ("seeds", "mean_return", "mean_low", "mean_high")}
        for key in comparison.keys:
            column = INFO + key if key in row or key in _OTHER_COLUMNS else key
            measure, prefix = summary.measure(key), "" if key == RETURN else f"{column}_"
            if prefix:
                row |= {column: measure.mean, prefix + "low": measure.low, prefix + "high": measure.high}
            for name, part in {"difference": "mean", "difference_low": "low", "difference_high": "high"}.items():
                row[prefix + name] = getattr(measure.difference, part, None)
        row["against"] = summary.difference and summary.difference.against
        row["reached"] = None if summary.target is None else summary.reached
        row["steps_to_target"] = summary.steps_to_target
        row["left_out"] = "; ".join(f"{name} ({reason})" for name, reason in summary.left_out.items()) or None
        rows.append(row)
    columns = [name for name in rows[0] if name.startswith("mean_") or any(row[name] is not None for row in rows)]
    text = io.StringIO()
    lines = (columns, *([row[name] for name in columns] for row in rows))
    csv.writer(text, lineterminator="\n").writerows(map(_as_text, cells) for cells in lines)
    return text.getvalue()


def _parts(comparison: Comparison, wording: Wording) -> tuple[Grid, str]:
    """The table, and the sentences that go with it."""
    table, missing = grid(comparison, wording.metric_names(comparison), full=False), left_out(comparison)
    bold = ["A difference is bold where its interval leaves out zero."] * bool(table.differences)
    missing = missing if len(missing) <= _MOST_NAMED else [f"{len(missing)} runs were left out."]
    return table, " ".join([method(comparison), *bold, *caveats(comparison), *missing])


def _as_text(value: object) -> object:
    """Keep a spreadsheet from taking a user's text for a formula."""
    if isinstance(value, float):
        return f"{value:.9g}"
    if not isinstance(value, str) or not value.startswith(("=", "+", "-", "@", "\t", "\r")):
        return value
    return value if set(value) <= set("0123456789.e+- ") else f"'{value}"
