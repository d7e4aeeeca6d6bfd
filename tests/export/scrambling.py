from contextlib import closing

import numpy as np

from gymdeck.engine.policy.policy import Policy
from tests.support import open_trainer


def scrambled_policy(run):
    """An untrained policy, with weights and scaling that make every part of it matter."""
    with closing(open_trainer(run)) as trainer:
        policy, random = trainer.rounds.snapshot(), np.random.default_rng(0)
    weights = random.normal(0, 0.25, policy.weights.shape).astype(np.float32)
    mean, scale = (random.uniform(0.2, 1, each.shape).astype(np.float32) for each in policy.scaling)
    return Policy(policy.spec, weights, policy.scaling._replace(mean=mean, scale=scale))
