"""The doctor command."""

import typer

from gymdeck.commands.options import HomeOption, JsonOption
from gymdeck.commands.output import print_json, print_table
from gymdeck.engine.runs.home import Home

app = typer.Typer()


@app.command()
def doctor(home: HomeOption = None, as_json: JsonOption = False) -> None:
    """Check this installation, and say how to fix what is missing."""
    from gymdeck.engine.diagnosis import diagnose

    findings = diagnose(Home(home))
    healthy = all(finding.state != "broken" for finding in findings)
    if as_json:
        print_json({"ok": healthy, "checks": findings})
    else:
        rows: list[tuple[str, str, str]] = []
        for finding in findings:
            rows.append((finding.state, finding.name, finding.detail))
            if finding.fix:
                rows.append(("", "", f"Fix: {finding.fix}"))
        print_table(rows)
    raise typer.Exit(0 if healthy else 1)
