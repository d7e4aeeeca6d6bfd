"""Comparisons of runs whose tables are written here, so that every figure can be worked out on paper."""

import csv
import itertools

import numpy as np
import pytest

from gymdeck.engine.analysis.chart import text_chart
from gymdeck.engine.analysis.compare import compare_runs
from gymdeck.engine.analysis.curves import learning_curves
from gymdeck.engine.analysis.documents import as_csv
from gymdeck.engine.analysis.notes import advice, left_out
from gymdeck.engine.analysis.plot import compose, draw_figure
from gymdeck.engine.analysis.table import text_rows
from gymdeck.engine.analysis.wording import Wording
from gymdeck.engine.config.schema import with_values
from gymdeck.engine.config.settings import Change, Config
from gymdeck.engine.errors import InputError
from gymdeck.engine.runs.create import store_run
from gymdeck.engine.runs.tables import COLUMNS
from gymdeck.engine.view.comparison import compare_for_chart


@pytest.fixture
def made(deck):
    numbers = itertools.count()

    def make(returns, seed=0, state="finished", check=None, values=None):
        """A run that was evaluated every 100 steps and 2 seconds. With `check`, its last evaluation solved it."""
        base = {"env.id": "Toy-v0", "agent.name": "dqn", "eval.target": 50.0, "run.seed": seed}
        run = store_run(deck.home, with_values(Config(), base | (values or {})), f"run{next(numbers)}", sweep="all")
        status = run.status()
        status.state = state
        run.write_status(status)
        rows = [f"{100 * n},{n},{2 * n},{value},,0\n" for n, value in enumerate(returns, 1)]
        if check:
            rows[-1] = rows[-1].replace(",,0", f",{check},1")
        header = "env_steps,episodes,seconds,mean_return,check_return,solved\n"
        run.table_file("evaluations").write_text(header + "".join(rows))
        return run

    return make


def test_the_score_is_the_last_evaluation_and_the_iqm_drops_outliers(made):
    (row,) = compare_runs(made([999, last], seed) for seed, last in enumerate([1, 2, 4, 101])).summaries
    assert (row.label, row.seeds, row.mean_return, row.iqm_return) == ("dqn on Toy-v0", 4, 27, 3)
    # The standard error is 24.7, and four exponential scores need about 5.7 of them.
    assert (row.mean_low, row.mean_high) == pytest.approx((27 - 141, 27 + 141), abs=3)


def test_one_seed_has_no_interval_and_equal_seeds_a_point(made):
    one, equal = compare_runs([made([3], values={"agent.gamma": 0.5}), made([7], 0), made([7], 1)]).summaries
    assert (one.mean_return, one.mean_low, equal.mean_low, equal.mean_high) == (3, None, 7, 7)


def test_only_finished_runs_with_distinct_seeds_count(made):
    runs = [made([90], 0, "stopped"), made([1], 0), made([1], 0), made([3], 1), made([80], 2, "stopped")]
    runs += [made([70], 3, "failed")]
    comparison = compare_runs(runs)
    (row,) = comparison.summaries
    assert (row.seeds, row.mean_return) == (2, 2)
    assert row.left_out == {"run0": "stopped", "run2": "same seed as run1", "run4": "stopped", "run5": "failed"}
    assert text_rows(comparison)[0][1][1] == "2 (+1 left out, +2 stopped, +1 failed)"
    (row,) = compare_runs(runs, unfinished=True).summaries
    assert (row.label, row.seeds, row.mean_return) == ("dqn on Toy-v0 (1 unfinished)", 3, 28)


def test_a_setting_without_a_finished_run_has_no_figures(made):
    comparison = compare_runs([made([5], state="failed")])
    assert (comparison.summaries[0].seeds, comparison.summaries[0].mean_return) == (0, None)
    assert learning_curves(comparison) == []


def test_labels_name_what_differs_and_nothing_else(made):
    runs = [
        made([1]),
        made([1], 1, values={"log.every": 7, "about.description": "same"}),
        made([1], values={"agent.gamma": 0.5}),
        made([1], values={"changes": (Change(9, "agent.learning_rate", 0.5),)}),
        made([1], values={"agent.name": "c51", "agent.tau": 1.0}),
    ]
    rows = compare_runs(runs).summaries
    assert [(row.label, row.seeds) for row in rows] == [
        ("dqn gamma=0.99", 2),
        ("dqn gamma=0.5", 1),
        ("dqn gamma=0.99 changes=agent.learning_rate:0.5@9", 1),
        ("c51", 1),
    ]
    assert rows[3].settings["agent.tau"] == "1.0"


@pytest.mark.parametrize(
    ("key", "value", "usual"),
    [
        ("env.max_episode_steps", 1000, 0),
        ("env.action_repeat", 4, 1),
        ("run.steps", 500, 0),
        ("run.minutes", 2.0, 0.0),
        ("eval.target", 9.0, 50.0),
        ("eval.max_episode_steps", 7, 0),
        ("env.kwargs.gravity", 3, "default"),
    ],
)
def test_labels_of_different_agents_name_a_different_task_or_budget(made, key, value, usual):
    other = {"agent.name": "c51", "agent.tau": 1.0, "env.count": 2, key: value}
    labels = [row.label for row in compare_runs([made([1]), made([1], values=other)]).summaries]
    name = key if key.startswith("eval.") else key.rpartition(".")[2]
    assert labels == [f"dqn {name}={usual}", f"c51 {name}={value}"]


def test_of_many_recipe_settings_a_label_names_just_enough(made):
    many = {"agent.gamma": 0.5, "agent.n_step": 4, "agent.batch_size": 7, "env.count": 3}
    rows = compare_runs([made([1]), made([1], values=many), made([1], values=many | {"agent.n_step": 9})]).summaries
    assert [row.label for row in rows] == [f"count={a} n_step={b} (+2 more)" for a, b in ((8, 1), (3, 4), (3, 9))]
    assert rows[1].settings["agent.gamma"] == "0.5"


def test_keys_that_would_be_shortened_alike_stay_whole(made):
    rows = compare_runs([made([1]), made([1], values={"agent.gamma": 0.5, "env.kwargs.gamma": 2})]).summaries
    assert rows[1].label == "env.kwargs.gamma=2 agent.gamma=0.5"


def test_own_labels_go_by_run_sweep_or_label_and_never_merge_rows(made):
    runs = [made([1]), made([1], values={"agent.gamma": 0.5})]

    def labels(*wishes):
        return [row.label for row in compare_runs(runs, labels=wishes).summaries]

    assert labels("gamma=0.5=γ = ½", "run0=Usual") == ["Usual", "γ = ½"]
    assert labels("all=DQN") == ["DQN, gamma=0.99", "DQN, gamma=0.5"]
    for wishes in (["run7=A"], ["run0"], ["run0=A", "run1=A"]):
        with pytest.raises(InputError):
            labels(*wishes)


def test_seeds_that_share_their_episodes_are_paired(made):
    def runs(gamma, gain, seeds):
        return [made([100 * place + gain], seed, values={"agent.gamma": gamma}) for place, seed in enumerate(seeds)]

    first = runs(0.9, 0, range(4))
    paired = compare_runs(first + runs(0.5, 2, range(4))).summaries[1].difference
    assert (paired.mean, paired.low, paired.paired, paired.verdict) == (2, 2, True, "better")
    apart = compare_runs(first + runs(0.6, 2, range(4, 8))).summaries[1].difference
    assert (apart.mean, apart.paired, apart.verdict) == (2, False, "unclear") and apart.low < -400
    single = compare_runs([first[0], made([900], values={"agent.gamma": 0.1})]).summaries[1].difference
    assert (single.mean, single.low, single.verdict) == (900, None, "unclear")


def test_a_flag_that_a_seed_never_raises_counts_as_false_and_keeps_its_own_column(made):
    runs = [made([1, 2], 0), made([1, 2], 1)]
    runs[0].table_file("evaluations").write_text(
        f"{','.join(COLUMNS['evaluations'])},info.reached\n100,1,2,1,,,,,0,\n200,2,4,2,,,,,0,0.5\n"
    )
    (status := runs[0].status()).flags = ["info.reached"]
    runs[0].write_status(status)
    # Tables from before they kept `info` say nothing of it.
    assert compare_runs(runs, metrics=["reached"]).summaries[0].metrics["reached"].scores == {"run0": 0.5}
    for run in runs:
        (status := run.status()).info_from = 0
        run.write_status(status)
    comparison = compare_runs(runs, metrics=["reached"])
    assert learning_curves(comparison, metric="info.reached")[0].mean.tolist() == [0, 0.25]
    (row,) = csv.DictReader(as_csv(comparison).splitlines())
    assert (row["info.reached"], row["reached"]) == ("0.25", "0")


def test_more_on_another_task_is_higher_and_not_better(made):
    runs = [made([9 * size + seed], seed, values={"env.kwargs.size": size}) for size in (1, 90) for seed in range(3)]
    assert compare_runs(runs).summaries[1].difference.verdict == "higher"
    assert compare_runs(runs, against="size=90").summaries[0].difference.verdict == "lower"


@pytest.mark.parametrize(
    ("file", "damage"),
    [
        ("config.toml", lambda data: b"[run"),
        ("config.toml", lambda data: b""),
        ("config.toml", lambda data: b"\xff" + data),
        ("status.json", lambda data: data[:20]),
        ("evaluations.csv", lambda data: data.replace(b"99", b"x")),
        ("evaluations.csv", lambda data: data.replace(b"99", b"\xff\0")),
        ("evaluations.csv", lambda data: data.replace(b"mean_return", b"other")),
        ("evaluations.csv", lambda data: data.replace(b",2,4,99,,0", b"")),
        ("evaluations.csv", lambda data: data[:-3]),
        ("evaluations.csv", lambda data: b""),
    ],
)
def test_a_damaged_run_is_named_and_changes_nothing_for_the_others(made, file, damage):
    runs = [made([0, 99], 0), made([0, 2], 1), made([0, 4], 2)]
    status = runs[0].status()
    status.env_steps = 200
    runs[0].write_status(status)
    (runs[0].path / file).write_bytes(damage((runs[0].path / file).read_bytes()))
    comparison = compare_runs(runs)
    row = comparison.summaries[0]
    assert (row.env, row.returns, row.scores) == ("Toy-v0", "evaluation", {"run1": 2, "run2": 4})
    assert [name for each in comparison.summaries for name in each.left_out] == ["run0"]
    assert ("failed" if file == "status.json" else file) in left_out(comparison)[0]
    assert [curve.mean.tolist() for curve in learning_curves(comparison)] == [[0, 3]]
    assert "run0" in as_csv(comparison)
    assert sorted(name for group in compare_for_chart(runs).groups for name in group) == ["run0", "run1", "run2"]


def test_a_table_that_a_spreadsheet_saved_reads_as_a_clean_one(made):
    runs = [made([1, 60], 0, check=55), made([2, 3], 1)]
    clean = compare_runs(runs).summaries
    for run in runs:
        file = run.table_file("evaluations")
        file.write_bytes(b"\xef\xbb\xbf" + file.read_bytes().replace(b"\n", b"\r\n"))
    assert compare_runs(runs).summaries == clean


def test_few_seeds_come_with_the_chance_that_they_miss_a_failure(made):
    assert "3 seeds show no failure 51% of the time" in advice(compare_runs(made([n], n) for n in range(3)))[0]
    assert advice(compare_runs(made([n], n) for n in range(10))) == []


def test_a_wide_band_leaves_the_curves_their_room(made):
    figure = compose(compare_runs([made([0, 10], 0), made([0, 30], 1)]), "env_steps", Wording())
    assert figure.axes[0].get_ylim() == (-10, 51)


def test_seeds_that_never_reach_the_target_count_as_slowest(made):
    quick, slow, never = made([60], 0, check=55), made([0, 0, 60], 1, check=52), made([0, 0, 0, 60], 2)
    (row,) = compare_runs([quick, slow, never]).summaries
    assert (row.reached, row.steps_to_target, row.seconds_to_target) == (2, 300, 6)
    assert list(row.scores.values()) == [55, 52, 60]
    assert compare_runs([quick, never]).summaries[0].steps_to_target is None
    assert compare_runs([quick, never], target=60).summaries[0].steps_to_target == 250


def test_a_run_without_evaluations_turns_every_row_to_training_returns(made):
    runs = [made([99]), made([], values={"eval.every": 0})]
    for run in runs:
        run.table_file("episodes").write_text("episode,return\n" + "".join(f"{n},{n}\n" for n in range(1, 31)))
        run.table_file("metrics").write_text("env_steps,episodes,seconds,return\n100,30,1,15\n")
    comparison = compare_runs(runs)
    assert [(row.returns, row.mean_return) for row in comparison.summaries] == [("training", 29)] * 2
    assert "training episodes" in advice(comparison)[0]


def test_a_solved_seed_stays_in_the_curve_and_an_unfinished_one_ends_it(made):
    runs = [made([10, 60], 0, check=60), made([0, 10, 20, 30], 1)]
    (curve,) = learning_curves(compare_runs(runs))
    assert (curve.x.tolist(), curve.mean.tolist(), curve.complete_until) == ([100, 200, 300, 400], [5, 35, 40, 45], 200)
    assert (curve.low[-1], curve.high[-1]) == (curve.summary.mean_low, curve.summary.mean_high)
    (curve,) = learning_curves(compare_runs([*runs, made([2, 2, 1], 2, "stopped")], unfinished=True), "seconds")
    assert (curve.x.tolist(), curve.mean.tolist()) == ([2, 4, 6], [4, 24, 27])


def test_long_curves_are_averaged_not_sampled(made):
    (curve,) = learning_curves(compare_runs([made([0, 10] * 1000)]))
    assert len(curve.x) == 200 and np.allclose(curve.mean, 5)


def test_a_long_legend_leaves_the_curves_their_room(made):
    comparison = compare_runs(made([1, 2], values={"env.kwargs.note": letter * 60}) for letter in "abcdefghijkl")
    figure = compose(comparison, "env_steps", Wording())
    figure.draw_without_rendering()
    panel, below = figure.axes
    assert panel.get_window_extent().height / figure.dpi > 2.5
    assert not below.get_legend().get_window_extent().overlaps(panel.xaxis.label.get_window_extent())


def test_users_text_stays_text(made):
    texts = ["=1+[/b]", r"$\broken{$", "-2"]
    comparison = compare_runs(made([1, 2], values={"env.kwargs.note": text}) for text in texts)
    curves = learning_curves(comparison)
    assert texts[0] in text_chart(curves, "env_steps", 80).plain
    assert texts[1] in draw_figure(comparison, "env_steps", Wording(), "svg").decode()
    cells = [row["env.kwargs.note"] for row in csv.DictReader(as_csv(comparison).splitlines())]
    assert cells == ["'=1+[/b]", texts[1], "-2"]


def test_the_command_counts_a_run_once_and_refuses_a_mistyped_name(deck, made, tmp_path):
    made([1, 2])
    assert deck.json("compare", "all", "run0", "runs/run0")[0]["seeds"] == 1
    assert "Did you mean all?" in deck.call("compare", "alll", status=2)[1]
    (tmp_path / "thesis.tex").write_text("precious")
    assert "must end in" in deck.call("compare", "all", "-o", "thesis.doc", status=2)[1]
    assert "not a table" in deck.call("compare", "all", "-o", "thesis.tex", status=2)[1]
    assert (tmp_path / "thesis.tex").read_text() == "precious"
