"""Bringing checkpoints and policy files of format 1 up to format 2, as they are read. The files stay as they are."""

import json
import re
from collections.abc import Sequence
from fnmatch import fnmatchcase
from typing import Any

# Format 1 numbered a learner's variables. They wait under this key until the learner can say which names it has.
IN_ORDER = "variables_in_order"

# The order in which format 1 made each learner's variables. "+NAME" stands for Adam's slots for those variables.
_ACTOR_AND_CRITICS = "adam/actor/steps +actor adam/critic/steps +critic_*"
_Q_NETWORK = "q target_q adam/q/steps +q updates */counter"
_ORDERS = {
    "tqc": f"actor critic_* target_critic_* log_temperature actor_loss {_ACTOR_AND_CRITICS} "
    "adam/temperature/steps +log_temperature updates",
    "sac": f"actor critic_* target_critic_* {_ACTOR_AND_CRITICS} updates initial_log_alpha */counter "
    "adam/temperature/steps +initial_log_alpha",
    "td3": f"actor critic_* target_critic_2 target_actor target_critic_1 {_ACTOR_AND_CRITICS} updates */counter",
    "ddpg": f"actor target_actor critic_1 target_critic_1 {_ACTOR_AND_CRITICS} updates */counter",
    "naf": "trunk value matrix policy target_trunk target_value adam/naf/steps +* */counter updates",
    "ppo": f"actor critic_1 {_ACTOR_AND_CRITICS} returns_seen mean_square_return updates",
    "dqn": _Q_NETWORK,
    "c51": _Q_NETWORK,
    "imagination": "model adam/model/steps +model units batches",
    "safety": "risk adam/risk/steps +risk",
}
_SLOTS = ("adam/mean/", "adam/square/", "gradient/")


def from_format_1(tree: dict[str, Any]) -> None:
    """Change whichever branches `tree` has, in place."""
    for name in ("policy", "best"):
        if tree.get(name):
            _policy(tree[name])
    if "rounds" in tree:
        _rounds(tree["rounds"])
    if "judge" in tree:
        tree["evaluator"] = _evaluator(tree.pop("judge"))
    if "recorder" in tree:
        _recorder(tree["recorder"])


def name_variables(saved: dict[str, Any], names: Sequence[str], agent: str) -> dict[str, Any]:
    """What is under IN_ORDER, by name. Empty if it does not fit those names.

    A user's own agent has no table here. `names` are in the order in which its code makes them, which is frozen.
    """
    if order := _ORDERS.get(saved["wrapper"] or agent):
        patterns = f"noise/* learning_rate td_errors {order} average".split()
        names = sorted(names, key=lambda name: _rank(name, patterns))
    values = saved["values"]
    return {name: values[str(place)] for place, name in enumerate(names)} if len(names) == len(values) else {}


def _rank(name: str, patterns: list[str]) -> tuple[int, ...]:
    slot = next((slot for slot in _SLOTS if name.startswith(slot)), "")
    bare = name.removeprefix(slot)
    listed = f"+{bare}" if slot else name
    place = next((place for place, pattern in enumerate(patterns) if fnmatchcase(listed, pattern)), len(patterns))
    return (place, _SLOTS.index(slot), *_rank(bare, patterns)) if slot else (place, *map(int, re.findall(r"\d+", name)))


def _policy(policy: dict[str, Any]) -> None:
    spec = json.loads(policy["spec"])
    spec["env_spec"] = spec.pop("layout")
    part = spec["env_spec"]["actions"]
    count, start = part.pop("count"), part.pop("start")
    spec["env_spec"]["actions"] = {"parts": [{**part, "counts": [count], "starts": [start]} if count else part]}
    policy["spec"] = json.dumps(spec)


def _rounds(rounds: dict[str, Any]) -> None:
    for report in (rounds[name] for name in ("pending", "acting") if rounds[name]):
        report["metrics"], report["evaluated"] = report.pop("losses"), report.pop("judged")
    for slot in rounds["envs"]["slots"].values():
        slot["carried"] = json.dumps(slot["carried"])
    rounds["sampler"] = {"random": rounds["random"].pop("replay")}
    rounds["collector"] = {name: rounds.pop(name) for name in ("envs", "explorer", "random", "decisions")}
    learner = rounds["learner"]
    for wrapper, state in (("", learner), *((name, learner[name]) for name in learner.keys() & _ORDERS.keys())):
        if values := {key: state.pop(key) for key in list(state) if key.isdecimal()}:
            state[IN_ORDER] = {"wrapper": wrapper, "values": values}


def _evaluator(judge: dict[str, Any]) -> dict[str, Any]:
    if pending := judge.pop("case"):
        _policy(pending["policy"])
    added = {"best_mean": judge["best_return"], "checks": 0, "worst": None}
    return {"pending": pending, "evaluated_step": judge.pop("judged_step"), **judge, **added}


def _recorder(recorder: dict[str, Any]) -> None:
    sizes, totals = recorder.pop("sizes"), recorder["totals"]
    recorder["events"] = {"events.out.tfevents.0.gymdeck": sizes.pop("events")}
    recorder["tables"] = {name: {"size": size, "checksum": None} for name, size in sizes.items()}
    totals["figures"] = {"falls": totals.pop("falls")}
