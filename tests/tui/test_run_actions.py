"""The run keys, against real workers."""

import imageio.v3 as imageio
import psutil

from gymdeck.engine.runs import control, queue
from gymdeck.engine.runs.checkpoints import list_checkpoints
from tests.support import toy
from tests.tui.driving import ENDLESS, RANDOM, stored


async def test_a_run_is_paused_checkpointed_changed_watched_and_stopped(deck, open_app):
    run = deck.create("taxi", ENDLESS, "taxi")
    control.launch(run)
    async with open_app() as user:
        await user.sees("▶ running")
        await user.press("r")
        await user.sees("live · trained", "taxi", "pick up")
        frames = psutil.Process(user.main.dashboard.live.process.pid)
        await user.press("r")
        await user.until(lambda: not frames.is_running())

        await user.press("p")
        await user.sees("‖ paused", "p resume")
        assert run.status().state == "paused"
        await user.press("c")
        await user.sees("Saved a checkpoint")
        assert list_checkpoints(run)[-1].kept

        await user.opens("Prompt", "t", "enter", "7", "enter")
        await user.sees("at most 1, not 7")
        await user.press("backspace", *"0.25")
        await user.opens("MainScreen", "enter")
        await user.sees("is now 0.25")
        change = run.config().changes[0]
        assert (change.key, change.value) == ("agent.learning_rate", 0.25)
        assert change.step - run.status().env_steps in (0, 1)

        await user.until(lambda: not user.main.monitor.pending)
        await user.press("p")
        await user.until(lambda: run.status().env_steps > change.step)
        await user.press("x")
        await user.sees("■ stopped")
        await user.press("c")
        await user.sees("taxi is stopped")
        await user.press("p")
        await user.sees("▶ running")
        await user.press("q")
        await user.until(lambda: not user.app.is_running)
    assert run.status().state == "running"


async def test_a_finished_run_is_tested_recorded_replayed_and_trained_on(deck, open_app):
    run = deck.create("cart", {**RANDOM, "run.steps": 400, "eval.target_episodes": 7})
    control.launch(run)
    async with open_app((120, 40)) as user:
        await user.sees("✓ finished")
        await user.press("e", "v")
        await user.sees("over 7 episodes", "Saved runs/cart/video-best.mp4")
        assert imageio.imread(run.path / "video-best.mp4", index=0).shape == (400, 600, 3)

        await user.opens("Checkpoints", "s")
        await user.sees("kept")
        await user.press("G")
        await user.opens("Prompt", "e")
        await user.press(*"3 11")
        await user.opens("MainScreen", "enter")
        await user.sees("Test of checkpoint 1", "over 3 episodes")

        await user.opens("Checkpoints", "s")
        await user.sees("kept")
        await user.opens("MainScreen", "G", "r")
        await user.sees("checkpoint 1 · trained")
        await user.press("r")

        await user.opens("Picker", "o")
        await user.opens("MainScreen", "enter")
        await user.sees("acts at random")

        await user.opens("Prompt", "p")
        await user.opens("MainScreen", "enter")
        await user.until(lambda: run.status().state == "finished" and run.status().env_steps >= 800)


async def test_a_failed_run_shows_its_cause_and_is_retried_with_one_key(deck, open_app, tmp_path):
    trigger = tmp_path / "trigger"
    kwargs = {"env.kwargs.fault": "raise", "env.kwargs.trigger": str(trigger)}
    run = deck.create("faulty", {**RANDOM, "env.id": toy("Faulty"), "run.steps": 200, **kwargs})
    trigger.touch()
    control.launch(run)
    async with open_app() as user:
        await user.sees("✗ failed", "[motor]", "p retry")
        trigger.unlink()
        await user.press("r")
        await user.sees("draws nothing")
        await user.press("p")
        await user.sees("✓ finished")


async def test_the_queue_is_reordered_limited_and_emptied(deck, open_app):
    queue.set_parallel(deck.home, 1)
    first = deck.create("first", {**RANDOM, **ENDLESS})
    control.launch(first)
    queue.enqueue(deck.home, [stored(deck, name, "queued", ENDLESS) for name in "abc"])

    def order():
        return [status.name for status in user.main.runs.shown]

    async with open_app() as user:
        await user.press("G", "K", "K")
        await user.until(lambda: order() == ["first", "c", "a", "b"])
        assert user.main.runs.current.name == "c"
        await user.press("+")
        await user.sees("2 running")
        assert queue.read_queue(deck.home).parallel == 2
        assert deck.home.run("a").status().state == "queued"
        await user.press("a", "D")
        await user.sees("Stop first, c first")
        await user.press("X")
        await user.until(lambda: {status.state for status in user.main.runs.shown} == {"stopped"})
        assert deck.home.run("b").status().env_steps == 0
        await user.press("D", "tab", "enter")
        await user.sees("Teach a robot to walk")
        assert deck.home.names() == []
