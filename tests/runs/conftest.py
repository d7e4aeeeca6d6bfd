import shutil

import pytest

from gymdeck.engine.runs import control
from tests.support import LAKE, Deck


@pytest.fixture(scope="session")
def trained(tmp_path_factory):
    """A home with "a", which finished at 2,000 and again at 4,000 steps, and "calm", which went straight to 6,000."""
    deck = Deck(tmp_path_factory.mktemp("trained"))
    run = deck.create("a", LAKE | {"run.steps": 2000})
    with control.launch(deck.create("calm", LAKE | {"run.steps": 6000})):
        control.launch(run).wait()
        control.launch(run, budget={"run.steps": 4000}).wait()
    return deck.home


@pytest.fixture
def run(deck, trained):
    shutil.copytree(trained.path / "a", deck.home.path / "a")
    return deck.home.run("a")
