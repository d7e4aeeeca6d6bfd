"""Random commands, kills and damage to a tabular run, with real workers. No result changes without a notice."""

import codecs
import shutil
import tempfile
from contextlib import suppress
from pathlib import Path

from hypothesis import Phase, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, rule, run_state_machine_as_test

from gymdeck.engine.archive import DamagedError
from gymdeck.engine.config.request import Request
from gymdeck.engine.errors import InputError, RunError
from gymdeck.engine.runs import control
from gymdeck.engine.runs.folder import Run
from gymdeck.engine.runs.sweep import store_sweep, sweep_runs
from gymdeck.engine.runs.tables import COLUMNS, TIMINGS, read_rows, scan
from tests.support import LAKE, Deck, contents, eventually

STRIDE, STEPS, EXAMPLES = 8000, 5, 12
VALUES = LAKE | {"run.steps": STRIDE, "run.checkpoint_seconds": 0.1, "eval.every": 4000}
VALUES |= {"explore.epsilon_schedule": "constant"}
FILES = ["*s.csv", "*s.csv", "checkpoints/*.npz", "checkpoints/replay/*", "*.json", "best.npz", "tensorboard/*"]
HARMS = {
    "delete": None,
    "empty": lambda data: b"",
    "halve": lambda data: data[: len(data) // 2],
    "overwrite": lambda data: data[: len(data) // 2] + b"\xff" * 8 + data[len(data) // 2 + 8 :],
    "save on Windows": lambda data: codecs.BOM_UTF8 + data.removeprefix(codecs.BOM_UTF8).replace(b"\n", b"\r\n"),
}


def timeless(rows):
    return [{key: value for key, value in row.items() if key not in TIMINGS} for row in rows]


def whole_rows(folder, table):
    """The first cell of each readable row of that table, in any file under the folder."""
    found = set()
    for file in folder.rglob(f"{table}.csv"):
        with suppress(DamagedError):
            found |= {line.text.split(",")[0] for line in scan(file, table) if line.ended and not line.problem}
    return found


class Accidents(RuleBasedStateMachine):
    def __init__(self, template, truth, folder):
        super().__init__()
        self.truth, self.deck = truth, Deck(tempfile.mkdtemp(dir=folder))
        self.run = Run(Path(shutil.copytree(template.path, self.deck.home.path / template.name)))
        self.budget, self.edited, self.harmed = STRIDE, False, False
        # The tables whose loss of rows a worker has reported.
        self.reported = set()

    @rule(
        pattern=st.sampled_from(FILES),
        which=st.integers(1, 3),
        harm=st.sampled_from(list(HARMS)),
        ending=st.sampled_from(["finish", "kill", "stop", "steer", None]),
    )
    def damage_and_resume(self, pattern, which, harm, ending):
        # With origin.json and status.json both gone, nothing can tell a run's sweep.
        files = sorted(set(self.run.path.glob(pattern)) - {self.run.origin_file})
        if files:
            file, self.harmed = files[-which % len(files)], True
            file.write_bytes(HARMS[harm](file.read_bytes())) if HARMS[harm] else file.unlink()
        self.tables_are_true_or_refused()
        if ending:
            self.resume(ending)

    @rule()
    def edit_the_config_and_put_it_back(self):
        text, self.edited = self.run.config_file.read_text(), True
        self.run.config_file.write_text(text.replace("gamma = 0.995", "gamma = 0.5"))
        self.resume("finish")
        self.run.config_file.write_text(text)
        self.edited = False

    @rule(ending=st.sampled_from(["finish", "kill", "stop", "steer"]))
    def resume(self, ending):
        run, before = self.run, contents(self.run.path)
        rows = {table: whole_rows(run.path, table) for table in COLUMNS}
        try:
            worker = control.launch(run, budget={"run.steps": self.budget + STRIDE})
        except InputError, RunError:
            assert self.harmed or self.edited
            assert contents(run.path) == before
            return
        assert not self.edited
        self.budget += STRIDE
        if ending != "finish":
            eventually(lambda: run.status().state != "starting")
        if ending == "kill":
            worker.kill()
        elif ending == "stop":
            control.stop(run)
        elif ending == "steer":
            self.steer()
        worker.wait()
        status = run.status()
        assert status.state == "finished" or ending == "kill" or (ending, status.state) == ("stop", "stopped")
        assert run.config().run.steps == self.budget
        self.reported |= {table for table in COLUMNS if any(f"{table}.csv" in each for each in status.notices)}
        for table in COLUMNS:
            assert rows[table] <= whole_rows(run.path, table)
            if status.state == "finished":
                list(read_rows(run, table))

    def steer(self):
        """The change keeps epsilon's value, so the results stay those of the undisturbed run."""
        recorded = len(self.run.config().changes)
        with suppress(InputError):
            control.change(self.run, "explore.epsilon", 0.3)
            recorded += 1
        assert len(self.run.config().changes) == recorded
        with suppress(InputError):
            control.pause(self.run)
            control.checkpoint(self.run)
            control.wake(self.run)

    @invariant()
    def tables_are_true_or_refused(self):
        status = self.run.status()
        for table, truth in self.truth.items():
            try:
                rows = timeless(read_rows(self.run, table))
            except DamagedError:
                assert self.harmed
                continue
            if status.state == "finished" and table not in self.reported:
                assert rows == [row for row in truth if row["env_steps"] <= status.env_steps]
            else:
                assert {tuple(row.values()) for row in rows} <= {tuple(row.values()) for row in truth}

    @invariant()
    def the_run_stays_in_its_sweep(self):
        assert [run.name for run in sweep_runs(self.deck.home, "s")] == [self.run.name]

    def teardown(self):
        self.deck.stop_all()


def test_no_result_is_lost_or_changed_without_a_notice(deck, tmp_path):
    (template,) = store_sweep(deck.home, Request(None, VALUES), {}, name="s").runs
    calm = deck.create("calm", VALUES | {"run.steps": STRIDE * (STEPS + 2)})
    with control.launch(calm):
        control.launch(template).wait()
    truth = {table: timeless(read_rows(calm, table)) for table in COLUMNS}
    # Shrinking would start thousands of workers.
    limits = settings(max_examples=EXAMPLES, stateful_step_count=STEPS, phases=[Phase.generate])
    run_state_machine_as_test(lambda: Accidents(template, truth, tmp_path), settings=limits)
