import pytest

from tests.evaluation.shop import copy_shop
from tests.support import train_here

QUICK = {"env.id": "shop.py:make", "agent.name": "q-learning", "run.threads": 1, "run.steps": 600, "env.count": 2}
QUICK |= {"eval.every": 300, "eval.episodes": 4, "log.every": 100, "agent.gamma": 0.0, "agent.learning_rate": 0.5}


@pytest.fixture
def trained(deck):
    """Trains a table that learns to sell at every step."""
    copy_shop()

    def train(name, values=None):
        train_here(run := deck.create(name, QUICK | (values or {})))
        status = run.status()
        status.state = "finished"
        run.write_status(status)
        return run

    return train
