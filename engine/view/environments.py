"""Run as a module, this prints the ids of the registered environments as JSON."""

import json

import ale_py
import gymnasium

# Ports to other array libraries, and ids that only raise an error.
_UNUSABLE = ("phys2d/", "tabular/", "GymV2")


def environment_ids() -> list[str]:
    """The newest version of each, with the Atari games last."""
    gymnasium.register_envs(ale_py)
    specs = sorted(gymnasium.registry.values(), key=lambda spec: spec.version or 0)
    usable = [spec for spec in specs if spec.namespace == "ALE" or not str(spec.entry_point).startswith("ale_py")]
    newest = {(spec.namespace or "", spec.name): spec.id for spec in usable if not spec.id.startswith(_UNUSABLE)}
    return [newest[key] for key in sorted(newest)]


if __name__ == "__main__":
    print(json.dumps(environment_ids()))
