"""What algorithms share: the learner interface, networks, optimizers, and wrappers around a learner."""
