import re
from pathlib import Path

from scripts.reference import pages

ROOT = Path(__file__).parents[1]


def test_the_generated_pages_are_current():
    for page, content in pages().items():
        assert page.read_text() == content, "run: python -m scripts.reference"


def test_links_lead_somewhere_and_the_readme_lists_every_page():
    manual = sorted((ROOT / "docs").glob("*.md"))
    for page in (ROOT / "README.md", *manual):
        prose = re.sub(r"(?s)```.*?```", "", page.read_text())
        for target in re.findall(r'(?:\]\(|src=")(?!https?:)([^)#"]+)', prose):
            assert (page.parent / target).exists(), (page.name, target)
    assert all(f"docs/{page.name}" in (ROOT / "README.md").read_text() for page in manual)
