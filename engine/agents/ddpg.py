"""Deep deterministic policy gradient (Lillicrap et al., 2016): TF-Agents' own."""

from typing import Any

from tf_agents.agents import tf_agent
from tf_agents.agents.ddpg import ddpg_agent

from gymdeck.engine.config.settings import Config
from gymdeck.engine.envs.spec import EnvironmentSpec
from gymdeck.engine.learning.kit import Kit
from gymdeck.engine.learning.learner import Learner
from gymdeck.engine.learning.networks import Critic, FlatNetwork
from gymdeck.engine.learning.tensor_learner import Assembly, Metrics, TensorLearner, transition
from gymdeck.engine.replay.experience import Experience
from gymdeck.engine.runs.folder import Run


def deterministic_actor(kit: Kit, name: str = "actor") -> FlatNetwork:
    return kit.network(name, FlatNetwork, kit.chain(kit.actions.size, "action", activation="tanh", gain=0.1))


def assemble_around(
    kind: type[tf_agent.TFAgent], kit: Kit, actor: FlatNetwork, critics: list[Critic], **particular: Any
) -> Assembly:
    """DDPG or TD3, which take the same arguments but for the `particular` ones."""
    settings = kit.config.agent
    agent = kind(
        kit.time_step_spec,
        kit.action_spec,
        actor_network=actor,
        critic_network=critics[0],
        target_critic_network=kit.critic("target_critic_1"),
        actor_optimizer=kit.optimizer("actor", [actor.flat]),
        critic_optimizer=kit.optimizer("critic", [each.flat for each in critics], settings.critic_rate_factor),
        target_update_tau=settings.tau,
        target_update_period=settings.target_period,
        td_errors_loss_fn=kit.td_loss,
        gamma=settings.gamma,
        train_step_counter=kit.counter(),
        **particular,
    )

    def update(batch: Experience) -> Metrics:
        losses = agent.train(transition(batch)).extra
        return {"loss": losses.critic_loss, "actor_loss": losses.actor_loss}

    return Assembly(agent, actor.chain, [actor.flat], update)


def assemble(kit: Kit) -> Assembly:
    actor, target = deterministic_actor(kit), deterministic_actor(kit, "target_actor")
    return assemble_around(ddpg_agent.DdpgAgent, kit, actor, [kit.critic("critic_1")], target_actor_network=target)


def make_learner(config: Config, env_spec: EnvironmentSpec, run: Run) -> Learner:
    return TensorLearner(config, env_spec, assemble)
