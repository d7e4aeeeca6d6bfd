"""A run keeps the code and data that it began with, and says when the originals differ."""

import os
import shutil
from pathlib import Path

import pytest

import gymdeck
from gymdeck.engine.host.frozen import LARGEST_COPY
from gymdeck.engine.runs import control
from tests.hosts.writing import BASE, SMALL, column, returns, train, write, write_env

STORE = "market/stall.py:World"


@pytest.fixture
def market(deck):
    """A package that pays a constant, times one that it imports late, times a number from a file."""
    write("market/__init__.py", "import gymnasium\ngymnasium.register('Stall-v0', 'market.stall:World')")
    write("market/rules.py", "PRICE = 2")
    write("market/late.py", "TAX = 3")
    write("sales.csv", "5")
    write(
        "market/stall.py",
        BASE
        + """
from .rules import PRICE
class World(Base):
    def pay(self, action):
        from market.late import TAX
        return PRICE * TAX * float(np.loadtxt("sales.csv"))
""",
    )


def sweep(deck, *more):
    return deck.json("sweep", "--env", STORE, "--steps", 30, *SMALL, "--name", "s", "--wait", *more)["queued"]


@pytest.mark.parametrize("env", [STORE, "market:Stall-v0", "market.stall:World"])
def test_a_package_in_the_working_folder_loads_in_each_way(deck, market, env):
    assert train(deck, env, steps=30)["best_return"] == 30


@pytest.mark.parametrize("name", ["random.py", "gym.py", "my env.py"])
def test_a_file_may_have_any_name(deck, name):
    assert train(deck, write_env("class World(Base): pass", name), steps=10)["best_return"] == 1


@pytest.mark.parametrize(
    ("file", "text"), [("market/rules.py", "PRICE = 7"), ("market/late.py", "TAX = 10.5"), ("sales.csv", "17.5")]
)
def test_an_edit_changes_nothing_until_it_is_asked_for(deck, market, file, text):
    run = deck.create("a", {"env.id": STORE, "run.steps": 50})
    write(file, text)
    control.launch(run).wait()
    assert set(column(deck, "a")) == {30} and file in run.status().notices[0]
    played = deck.json("eval", "a")
    assert played["mean_return"] == 30 and "--latest-code" in played["notices"][0]
    assert returns(deck, "a", 1, "--latest-code") == [105]
    assert returns(deck, "a", 1) == [30]


def test_a_moved_run_needs_none_of_the_originals(deck, market, tmp_path, monkeypatch):
    (project := tmp_path / "project").mkdir()
    for name in ("market", "sales.csv"):
        shutil.move(name, project)
    monkeypatch.chdir(project)
    train(deck, "market:Stall-v0", steps=30)
    monkeypatch.chdir(tmp_path)
    write("sales.csv", "1000")
    (project / "sales.csv").unlink()
    assert returns(deck) == [30] * 3
    shutil.rmtree(project)
    deck.home.run("a").path.rename(deck.home.path / "b")
    deck.call("resume", "b", "--steps", 90)
    assert set(column(deck, "b")) == {30}


def test_edits_to_code_or_data_make_a_new_group_and_comments_do_not(deck, market):
    assert len(sweep(deck)) == 1
    write("market/rules.py", '"""What things cost."""\r\n\r\nPRICE=2  # each\r\n')
    assert sweep(deck) == [] and deck.json("eval", "s-seed0")["notices"] == []
    write("market/late.py", "TAX = 4")
    assert len(sweep(deck)) == 1
    write("sales.csv", "6")
    assert len(sweep(deck)) == 1
    groups = deck.json("compare", "s")
    assert [group["mean_return"] for group in groups] == [30, 40, 48]
    assert len({group["label"] for group in groups}) == 3


def test_latest_code_on_resume_is_recorded_at_its_step(deck, market):
    steps = train(deck, STORE, steps=300)["env_steps"]
    train(deck, STORE, name="plain", steps=600)
    write("market/rules.py", "PRICE = 1")
    assert deck.json("resume", "a", "--steps", 600, "--latest-code")["best_return"] == 15
    assert column(deck, "a") == [30] * steps + [15] * (600 - steps)
    assert [f"@{steps}" in group["label"] for group in deck.json("compare", "a", "plain")] == [True, False]
    write("market/stall.py", BASE + "class World(Base):\n    action_space = gymnasium.spaces.Discrete(9)")
    assert "other observations or actions" in deck.call("resume", "a", "--steps", 900, "--latest-code", status=2)[1]
    assert deck.home.run("a").config().run.steps == 600 and returns(deck) == [15] * 3


def test_render_can_be_added_later(deck):
    train(deck, write_env("class World(Base): pass"), steps=10)
    write_env("class World(Base):\n    def render(self):\n        return np.zeros((8, 8, 3), np.uint8)")
    assert "draws nothing" in deck.call("video", "a", status=2)[1]
    assert deck.json("video", "a", "--latest-code")["returns"] == [1]


@pytest.mark.parametrize(
    ("name", "size", "read"),
    [
        ("large.bin", LARGEST_COPY + 1, 'int(open("large.bin").read(1))'),
        (".env", 1, 'int(open(".env").read())'),
        ("arm.xml", 1, 'int(subprocess.check_output(["cat", "arm.xml"]))'),
    ],
)
def test_a_file_that_no_copy_can_stand_in_for_must_not_change(deck, name, size, read):
    write(name, "1".ljust(size))
    env = write_env(f"""
    class World(Base):
        def __init__(self):
            self.value = {read}
        def pay(self, action):
            return self.value
    """)
    train(deck, env, steps=10)
    assert name == "arm.xml" or not list(deck.home.path.rglob(name))
    os.utime(name, (1, 1))
    assert returns(deck) == [1] * 3
    write(name, "2".ljust(size))
    for command in (("eval", "a"), ("resume", "a", "--steps", 50)):
        assert f"{name} changed" in deck.call(*command, status=2)[1]
    assert deck.home.run("a").status().state == "finished"
    assert returns(deck, "a", 1, "--latest-code") == [2]


def test_a_folder_of_data_is_frozen_whole_and_may_not_grow_unnoticed(deck):
    for day in range(200):
        write(f"days/{day}.txt", "1")
    env = write_env("""
    class World(Base):
        def __init__(self):
            self.days = sorted(Path("days").glob("*.txt"))
        def pay(self, action):
            return int(self.days[self.np_random.integers(len(self.days))].read_text())
    """)
    train(deck, env, steps=10)
    for day in range(200):
        write(f"days/{day}.txt", "2")
    assert set(returns(deck, episodes=50)) == {1}
    write("days/new.txt", "3")
    assert "list of files in days" in deck.call("eval", "a", status=2)[1]


def test_what_an_environment_writes_lands_in_the_users_folder_and_is_no_input(deck):
    env = write_env("""
    NOTES = Path(__file__).with_name("notes.csv")
    class World(Base):
        def begin(self):
            with NOTES.open("a") as notes:
                notes.write("again\\n")
    """)
    arguments = ("sweep", "--env", env, "--steps", 10, "--wait")
    assert len(deck.json(*arguments)["queued"]) == 1
    assert deck.json(*arguments)["queued"] == [] and Path("notes.csv").stat().st_size > 100


def test_queued_runs_get_their_own_commands_variables_which_no_run_folder_holds(deck, monkeypatch, tmp_path):
    env = write_env("""
    class World(Base):
        def pay(self, action):
            assert "TF_USE_LEGACY_KERAS" not in os.environ
            return int(os.environ["WAGE"]) + len(os.environ["SHOP_TOKEN"])
    """)
    monkeypatch.setenv("SHOP_TOKEN", "hunter2-hunter2")
    deck.call("queue", "taxi", "--name", "first", "--steps", "1e9")
    for wage in (1, 2, 3):
        monkeypatch.setenv("WAGE", str(wage))
        deck.call("queue", "--env", env, "--name", f"w{wage}", "--steps", 10)
    assert not [file for file in deck.home.path.rglob("*") if file.is_file() and b"hunter2" in file.read_bytes()]
    deck.call("stop", "first")
    ends = [deck.wait(f"w{wage}", lambda status: status.state == "finished") for wage in (1, 2, 3)]
    assert [status.best_return for status in ends] == [16, 17, 18]
    assert not [file for file in Path(os.environ["XDG_STATE_HOME"]).rglob("*") if file.is_file()]
    assert len(deck.json("compare", "w1", "w2", "w3")) == 3
    assert "$WAGE" in deck.json("eval", "w1")["notices"][0]
    deck.call("resume", "w1", "--steps", 50)
    assert "@16" in deck.json("compare", "w1", "w2")[0]["label"]


def test_an_agents_imports_are_frozen_too(deck):
    shutil.copy(Path(gymdeck.__file__).with_name("templates") / "agent.py.template", "inner.py")
    write("rate.py", "FINE = True")
    write("outer.py", "from inner import make_agent\nfrom rate import FINE\nassert FINE")
    values = {"env.id": "CartPole-v1", "agent.name": "outer.py:make_agent", "run.steps": 50, "eval.every": 0}
    run = deck.create("a", values)
    write("rate.py", "FINE = False")
    Path("inner.py").unlink()
    control.launch(run).wait()
    assert run.status().state == "finished" and "rate.py changed" in run.status().notices[0]


@pytest.mark.parametrize("when", ["True", "self.played > 400"], ids=["in the trial", "later"])
def test_a_file_that_is_read_and_rewritten_loses_nothing(deck, when):
    write("scores.txt", "first\n")
    env = write_env(f"""
    class World(Base):
        played = 0
        def __init__(self):
            self.scores = Path("scores.txt").read_text()
        def begin(self):
            self.played += 1
        def close(self):
            if {when}:
                Path("scores.txt").write_text(self.scores + "more\\n")
    """)
    train(deck, env, steps=10)
    write("scores.txt", "mine\n")
    returns(deck, episodes=500)
    assert Path("scores.txt").read_text().startswith("mine\n")


def test_swapped_files_a_new_optional_one_and_lost_copies_are_noticed(deck):
    for name, text in {"a.txt": "1", "b.txt": "3", "hf_token.txt": "hunter2"}.items():
        write(name, text)
    env = write_env("""
    import configparser
    class World(Base):
        def __init__(self):
            configparser.ConfigParser().read("local.ini")
            self.value = int(open("a.txt").read()) - int(open("b.txt").read()) + 0 * len(open("hf_token.txt").read())
        def pay(self, action):
            return self.value
    """)
    train(deck, env, steps=10)
    assert not list(deck.home.path.rglob("hf_token.txt"))
    write("a.txt", "3")
    write("b.txt", "1")
    train(deck, env, "--seed", 1, name="b", steps=10)
    assert [group["mean_return"] for group in deck.json("compare", "a", "b")] == [-2, 2]
    write("local.ini", "")
    assert "local.ini changed" in deck.call("eval", "a", status=2)[1]
    shutil.rmtree(deck.home.run("b").code)
    assert "is gone" in deck.call("resume", "b", "--steps", 50, status=2)[1]
