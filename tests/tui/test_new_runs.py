"""Starting runs: the first screen, the presets and the form."""

import shlex

import pytest

from gymdeck.engine.config.presets import load_preset
from gymdeck.engine.config.schema import SETTINGS, flatten
from gymdeck.engine.errors import InputError
from gymdeck.engine.runs import control
from gymdeck.engine.runs.checkpoints import list_checkpoints
from gymdeck.tui.draft import Draft


@pytest.fixture
def held_queue(monkeypatch):
    """Runs are queued, and nothing starts them."""
    monkeypatch.setattr("gymdeck.engine.runs.queue.spawn", lambda *arguments: None)


async def open_form(user, preset):
    await user.opens("PresetBrowser", "n", *preset)
    form = await user.opens("SettingsForm", "tab")
    await user.until(lambda: not form.checking)
    return form


async def test_the_first_screen_starts_the_walker_on_one_key(deck, open_app, held_queue):
    async with open_app() as user:
        await user.sees("Teach a robot to walk")
        await user.press("p")
        await user.sees("No run is selected")
        await user.press("w", "w")
        await user.sees("walker-1", "Waiting for the run's first policy")
        assert user.main.dashboard.live.frame.picture
    assert [(status.env, status.state) for status in deck.home.statuses()] == [("BipedalWalker-v3", "queued")]


async def test_presets_are_listed_by_family_and_enter_starts_one(deck, open_app, held_queue):
    async with open_app((160, 48)) as user:
        await user.opens("PresetBrowser", "n")
        await user.sees("walkers", "classic control", "grid worlds", "target return 300", "$ gymdeck train walker")
        await user.press(*"frozen-lake")
        await user.opens("MainScreen", "enter")
        await user.sees("frozen-lake-1")
    assert deck.home.run("frozen-lake-1").config().env.id == "FrozenLake-v1"


async def test_the_form_checks_while_typing_and_its_command_line_makes_the_same_run(deck, open_app, held_queue):
    async with open_app((160, 48)) as user:
        form = await open_form(user, "taxi")
        listed = {entry.key for entry in form.list.items if not isinstance(entry, str)}
        assert listed >= {
            key for key, each in SETTINGS.items() if each.applies_to("q-learning") and "about." not in key
        }
        assert "agent.layers" not in listed
        # Each of these letters is also a run key.
        await user.press(*"npcrevxqd")
        await user.edits("agent.gamma", "1.5")
        await user.sees("agent.gamma must be a number, at least 0 and at most 1, not 1.5")
        await user.press("ctrl+s")
        assert deck.home.names() == []
        await user.press("ctrl+u", *"0.9")
        await user.edits("env.fall_reward", "-3")
        await user.sees("env.fall_reward needs env.falls")
        await user.press("ctrl+r")
        await user.edits("run.episodes", "50")
        await user.edits("explore.epsilon_schedule", "")
        await user.opens("Picker", "enter")
        await user.press(*"expo")
        await user.opens("SettingsForm", "enter")
        await user.edits("live view", ["enter"])
        await user.press("ctrl+y")
        command = user.app.clipboard
        await user.opens("MainScreen", "ctrl+s")
        await user.sees("Live view · npcrevxqd")
    config = deck.home.run("npcrevxqd").config()
    assert (config.agent.gamma, config.explore.epsilon_schedule) == (0.9, "exponential")
    assert (config.run.episodes, config.run.steps, config.env.fall_reward) == (50, 0, None)
    deck.call(*shlex.split(command.replace("npcrevxqd", "twin"))[1:])
    assert deck.home.run("twin").config() == config


async def test_any_environment_gets_a_fitting_agent_and_a_variant_is_saved(deck, open_app):
    async with open_app() as user:
        form = await open_form(user, "any env")
        await user.opens("Picker", "enter")
        await user.press(*"acrobot")
        await user.opens("SettingsForm", "enter")
        await user.sees("Acrobot-v1", "dqn")
        await user.press("down")
        await user.opens("Picker", "enter")
        assert "c51" in user.text() and "sac" not in user.text()
        await user.opens("SettingsForm", "escape")
        await user.edits("agent.layers", "[32,32]")
        await user.edits("agent.dueling", ["enter"])
        await user.edits("agent.n_step", "5")
        await user.until(lambda: not form.checking)
        await user.opens("Prompt", "ctrl+t")
        await user.opens("SettingsForm", *"mine", "enter")
        await user.sees("Saved.")
        await user.opens("MainScreen", "escape")
        await user.opens("PresetBrowser", "n", *"yours")
        await user.sees("$ gymdeck train mine")
    saved = load_preset("mine", deck.home.presets)
    assert [saved[f"agent.{name}"] for name in ("layers", "dueling", "n_step")] == [(32, 32), False, 5]


async def test_commas_and_seeds_queue_a_sweep(deck, open_app, held_queue):
    async with open_app() as user:
        await open_form(user, "taxi")
        await user.edits("agent.gamma", "0.9,0.95")
        await user.edits("seeds", "2")
        await user.sees("A sweep of 4 runs", "gymdeck sweep taxi --set agent.gamma=0.9,0.95 --seeds 2")
        await user.opens("MainScreen", "ctrl+s")
        await user.sees("4 queued")
    configs = [deck.home.run(name).config() for name in deck.home.names()]
    assert {(each.agent.gamma, each.run.seed) for each in configs} == {(0.9, 0), (0.9, 1), (0.95, 0), (0.95, 1)}


async def test_a_run_is_cloned_with_changes_and_branched_from_a_checkpoint(deck, open_app, held_queue):
    run = deck.create("base", {"run.steps": 500, "agent.gamma": 0.8, "eval.every": 0}, "taxi")
    control.launch(run).wait()
    async with open_app() as user:
        form = await user.opens("SettingsForm", "y")
        await user.until(lambda: not form.checking)
        await user.edits("run.seed", "5")
        await user.opens("MainScreen", "ctrl+s")
        await user.until(lambda: user.main.runs.current.name == "base-clone")
        await user.opens("Checkpoints", "G", "s")
        await user.sees("kept")
        await user.opens("SettingsForm", "G", "n")
        await user.opens("MainScreen", "ctrl+s")
    assert flatten(deck.home.run("base-clone").config()) == {**flatten(run.config()), "run.seed": 5}
    assert deck.home.run("base-branch").start_file.read_bytes() == list_checkpoints(run)[0].path.read_bytes()


def test_a_saved_sweep_comes_back_as_one_and_a_taken_name_is_refused(deck):
    draft = Draft(deck.home, "taxi", {"agent.gamma": "0.9,0.95", "seeds": "3"})
    draft.save("grid")
    assert (Draft(deck.home, "grid").runs(), Draft(deck.home, "grid").command()) == (6, "gymdeck sweep grid")
    with pytest.raises(InputError, match="exists"):
        draft.save("walker")
