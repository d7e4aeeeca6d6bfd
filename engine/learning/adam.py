"""Adam for networks whose weights are one flat variable, so that a step is a single fused pass."""

from collections.abc import Callable, Iterable, Sequence

import tensorflow as tf

from gymdeck.engine.learning.variables import name_of


class Adam(tf.Module):
    """Has what TF-Agents needs of an optimizer. Its slots are named after their variables."""

    def __init__(
        self,
        name: str,
        variables: Sequence[tf.Variable],
        rate: Callable[[], tf.Tensor],
        *,
        epsilon: float = 1e-7,
        clip: float = 0.0,
        keep_gradients: bool = False,
    ) -> None:
        super().__init__()
        self._rate, self._epsilon, self._clip = rate, epsilon, clip
        self._places = {id(variable): place for place, variable in enumerate(variables)}
        self._steps = tf.Variable(0.0, trainable=False, name=f"adam/{name}/steps")
        self._means, self._squares = _zeros("adam/mean", variables), _zeros("adam/square", variables)
        # The latest gradients, for summaries.
        self.gradients = _zeros("gradient", variables) if keep_gradients else []

    def apply_gradients(self, pairs: Iterable[tuple[tf.Tensor, tf.Variable]]) -> None:
        ordered = sorted(pairs, key=lambda pair: self._places[id(pair[1])])
        gradients = [gradient for gradient, _ in ordered]
        if self._clip:
            gradients, _ = tf.clip_by_global_norm(gradients, self._clip)
        steps = self._steps.assign_add(1.0)
        for gradient, (_, variable) in zip(gradients, ordered, strict=True):
            place = self._places[id(variable)]
            tf.raw_ops.ResourceApplyAdam(
                var=variable.handle,
                m=self._means[place].handle,
                v=self._squares[place].handle,
                beta1_power=0.9**steps,
                beta2_power=0.999**steps,
                lr=self._rate(),
                beta1=0.9,
                beta2=0.999,
                epsilon=self._epsilon,
                grad=gradient,
            )
            if self.gradients:
                self.gradients[place].assign(gradient)

    def minimize(self, loss: tf.Tensor, variables: Sequence[tf.Variable], tape: tf.GradientTape) -> None:
        self.apply_gradients(zip(tape.gradient(loss, variables), variables, strict=True))


def _zeros(kind: str, variables: Sequence[tf.Variable]) -> list[tf.Variable]:
    return [
        tf.Variable(tf.zeros_like(variable), trainable=False, name=f"{kind}/{name_of(variable)}")
        for variable in variables
    ]
