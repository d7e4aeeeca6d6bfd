"""Looking at runs: the list, the metrics, the log and the chart."""

import math
import shutil

import pytest

from gymdeck.tui.keys import MAIN_GROUPS, keys_of
from gymdeck.tui.screens.main import MainScreen
from tests.tui.driving import stored, write_table


def curves(run, returns):
    steps = [1000 * (index + 1) for index in range(len(returns))]
    axes = {"env_steps": steps, "episodes": [step // 100 for step in steps], "seconds": [step / 50 for step in steps]}
    write_table(run, "metrics", **axes, **{"return": returns}, falls=range(len(steps)), loss=returns)
    write_table(run, "evaluations", **axes, mean_return=returns)
    write_table(run, "episodes", episode=[1], **{"return": returns[-1:]})


async def test_typing_a_filter_triggers_no_run_key(deck, open_app):
    for name in ("other", "xpq-d", "xpq-dn"):
        stored(deck, name, "stopped")
    async with open_app() as user:
        await user.press("/", *"xpq-d")
        await user.sees("filter: xpq-d", "1/2")
        assert user.app.screen is user.main and not user.main.monitor.pending
        await user.press("enter")
        await user.press("a", "escape")
        await user.sees("2 marked", "other")
        await user.press("escape")
        assert not user.main.runs.marked
    assert {status.state for status in deck.home.statuses()} == {"stopped"}


def test_every_key_of_the_main_screen_has_an_action():
    actions = {key.action.partition("(")[0] for key in keys_of(*MAIN_GROUPS, "Live view")}
    assert {name for name in actions if "." not in name and not hasattr(MainScreen, f"action_{name}")} == set()


async def test_the_search_field_closes_when_the_focus_leaves_it_and_the_filter_stays(deck, open_app):
    for name in ("apple", "pear"):
        stored(deck, name)
    async with open_app() as user:
        await user.press("/", *"app")
        await user.sees("enter keep", "Metrics · apple")
        await user.pilot.click("LogPane")
        await user.sees("filter: app", "q quit")
        assert user.main.focused is user.main.dashboard.logs and not user.main.dashboard.search.display


async def test_escape_leaves_the_zoom_before_the_filter_even_if_no_run_matches(deck, open_app):
    stored(deck, "apple")
    async with open_app() as user:
        await user.press("z", "/", *"pear", "enter")
        assert "Metrics" not in user.text()
        await user.press("escape")
        await user.sees("Metrics", "filter: pear")
        await user.press("escape")
        await user.sees("Metrics · apple")


async def test_deleting_asks_by_name_and_enter_cancels(deck, open_app):
    stored(deck, "precious")
    async with open_app() as user:
        await user.opens("Confirm", "d")
        await user.sees("Delete precious")
        await user.opens("MainScreen", "enter")
        assert deck.home.names() == ["precious"] and not user.main.monitor.pending


async def test_the_log_follows_until_scrolled_and_is_searched(deck, open_app):
    run = stored(deck, "chatty")
    run.log_file.write_bytes(b"".join(b"line %d\n" % n for n in range(200)) + b"[/bold] \x1b[31mred\x1b]0;x\x07 \xff\n")

    def append(text):
        with run.log_file.open("a") as log:
            log.write(text)

    async with open_app() as user:
        await user.sees("[/bold] red", "following")
        assert "\x1b" not in user.text() and "\x07" not in user.text()
        append("fresh\n")
        await user.sees("fresh")
        await user.press("tab", "tab", "g")
        append("fresher\n")
        await user.sees("line 0", "199 below")
        await user.press("/", *"LINE 5", "enter")
        await user.sees("line 59", "11 of 11")
        await user.press("enter")
        await user.sees("10 of 11")
        await user.press("G")
        await user.sees("fresher", "following")


async def test_metrics_show_falls_time_and_nan_at_any_size(deck, open_app):
    split = {"environment": 1.0, "learning": 3.0}
    run = stored(deck, "wild", trend=[1.0, 1e308, -1e308], time_split=split, target=5.0)
    curves(run, [1, 2, math.inf, "", 1e308, 3, math.nan])
    async with open_app() as user:
        await user.sees("falls", "NaN", "environment 25%", "learning 75%")
        for keys in ((), ("tab", "z"), ("m",), ("q", "z", "?"), ("q", "n")):
            await user.press(*keys)
            for size in ((160, 48), (20, 5), (2, 2), (80, 24)):
                await user.pilot.resize_terminal(*size)
                user.text()
        await user.opens("MainScreen", "escape")
        await user.sees("wild", "NaN")


async def test_a_folder_deleted_under_the_app_leaves_the_list(deck, open_app):
    stored(deck, "stays")
    curves(doomed := stored(deck, "doomed"), [1, 2])
    async with open_app() as user:
        await user.opens("ChartScreen", "enter")
        shutil.rmtree(doomed.path)
        await user.opens("MainScreen", "right", "escape")
        await user.sees("Metrics · stays", "1/1")
        shutil.rmtree(deck.home.path)
        await user.sees("Teach a robot to walk")


async def test_the_chart_has_axes_a_target_and_smoothing(deck, open_app):
    curves(stored(deck, "one", target=475.0), [0, 300] * 10)
    async with open_app() as user:
        await user.opens("ChartScreen", "m")
        await user.sees("475 ┤╌╌", "20k", "highest 300")
        smooth = user.text()
        await user.press("-", "-")
        await user.sees("smoothing 0 ")
        assert user.text().splitlines()[3:-3] != smooth.splitlines()[3:-3]
        await user.press("a")
        await user.sees("x: episodes", "150")
        await user.press("a", "left")
        await user.sees("x: time", "5:00", "highest 19")


async def test_marked_runs_are_compared_with_bands_over_seeds(deck, open_app):
    for gamma, seed, score in ((0.5, 0, 10), (0.5, 1, 20), (0.9, 0, 70)):
        curves(stored(deck, f"g{gamma}-{seed}", values={"agent.gamma": gamma, "run.seed": seed}), [0, score])
    async with open_app((120, 40)) as user:
        chart = await user.opens("ChartScreen", "space", "space", "space", "m")
        await user.sees(
            "3 marked runs", "gamma=0.5", "15.0 [-103.1, 133.1]", "70.0", "gamma=0.9 − gamma=0.5: +55.0 unclear"
        )
        wanted = (0, "return", "env_steps")
        (band,) = [each for each in chart.view.compared.bands if (each.group, each.column, each.axis) == wanted]
        assert (band.low[-1], band.mean[-1], band.high[-1]) == pytest.approx((-103.1, 15, 133.1), abs=0.05)
        assert len({part.style.bgcolor for part in chart.view.render_line(24)}) == 2


async def test_the_palette_the_help_the_mouse_and_the_theme(deck, open_app):
    stored(deck, "older")
    stored(deck, "newer")
    async with open_app() as user:
        await user.pilot.click("RunList", (10, 3))
        await user.sees("Metrics · older")
        await user.pilot.click("KeyBar", (3, 0))
        await user.opens("PresetBrowser")
        await user.opens("MainScreen", "escape")
        await user.opens("Help", "?")
        await user.sees("Turn the live view on or off")
        await user.opens("MainScreen", "?")
        await user.opens("Picker", ":", *"light")
        await user.opens("MainScreen", "enter")
        await user.until(lambda: user.app.theme == "light")
    async with open_app() as user:
        assert user.app.theme == "light"


@pytest.mark.parametrize(("setting", "grey"), [("NO_COLOR", True), ("OTHER", False)])
async def test_no_color_leaves_only_greys(deck, open_app, monkeypatch, setting, grey):
    monkeypatch.delenv("NO_COLOR", raising=False)
    monkeypatch.setenv(setting, "1")
    stored(deck, "plain", "failed", error="no luck")
    async with open_app() as user:
        strips = user.main.runs.render_lines(user.main.runs.region)
        colours = {part.style.color.get_truecolor() for strip in strips for part in strip if part.style.color}
        assert all(len(set(colour)) == 1 for colour in colours) == grey
        assert "✗ failed" in user.text()
