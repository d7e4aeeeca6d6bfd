"""Write the reference pages that come from the code: python -m scripts.reference"""

from pathlib import Path

import typer
from typer.core import TyperArgument

from gymdeck.cli import app
from gymdeck.engine.config.schema import SECTIONS, SETTINGS, Setting, format_value
from gymdeck.engine.runs.tables import COLUMNS
from gymdeck.tui.keys import KEYS

DOCS = Path(__file__).parents[1] / "docs"
MARK = "<!-- What follows is written by `python -m scripts.reference`. -->\n"


def table(header: tuple[str, ...], rows: list[tuple[str, ...]]) -> str:
    lines = [header, ("---",) * len(header), *rows]
    return "".join("| " + " | ".join(cell.replace("|", "\\|") for cell in line) + " |\n" for line in lines)


def notes(setting: Setting) -> list[str]:
    marks = {
        "Can change live.": setting.live,
        "Shared in sweeps.": setting.shared,
        "Fixed by `--from`.": setting.shapes_weights,
    }
    return [note for note, applies in marks.items() if applies]


def settings() -> str:
    text = ""
    for name, section in SECTIONS.items():
        rows = [
            (
                f"`{key}`",
                f"`{format_value(setting.default)}`",
                setting.expects,
                setting.role,
                " ".join([setting.help, *notes(setting)]),
                ", ".join(setting.agents) or "all",
            )
            for key, setting in SETTINGS.items()
            if key.startswith(f"{name}.")
        ]
        text += f"\n## [{name}]\n\n{section.__doc__}\n\n" + table(
            ("Key", "Default", "Values", "Role", "Meaning", "Agents"), rows
        )
    return text


def argument_usage(argument: TyperArgument) -> str:
    name = (argument.metavar or argument.name.upper()) + "..." * (argument.nargs == -1)
    return name if argument.required else f"[{name}]"


def commands() -> str:
    text = ""
    for name, command in typer.main.get_group(app).commands.items():
        arguments = [each for each in command.params if each.param_type_name == "argument"]
        usage = " ".join(["gymdeck", name, *map(argument_usage, arguments)])
        rows = [
            (f"`{' '.join([', '.join(each.opts), each.metavar or '']).strip()}`", each.help or "")
            for each in command.params
            if each not in arguments and each.name not in ("home", "as_json")
        ]
        text += f"\n## {name}\n\n    {usage}\n\n{command.help}\n"
        text += "\n" + table(("Option", "Meaning"), rows) if rows else ""
    return text


def metrics() -> str:
    return "".join(
        f"\n## {name}.csv\n\n"
        + table(("Column", "Meaning"), [(f"`{column}`", text) for column, text in columns.items()])
        for name, columns in COLUMNS.items()
    )


def tui() -> str:
    return "".join(
        f"\n### {group}\n\n"
        + table(("Key", "Effect"), [(" ".join(f"`{each}`" for each in key.shown), key.help) for key in keys])
        for group, keys in KEYS.items()
    )


def pages() -> dict[Path, str]:
    """Each page as it should be: its own introduction, then the generated part."""
    files = {DOCS / f"{part.__name__}.md": part for part in (settings, commands, metrics, tui)}
    return {file: file.read_text().partition(MARK)[0] + MARK + part() for file, part in files.items()}


if __name__ == "__main__":
    for page, content in pages().items():
        page.write_text(content)
