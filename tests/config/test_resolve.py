import pytest
from hypothesis import given
from hypothesis import strategies as st

from gymdeck.engine.config.presets import list_presets, load_preset, preset_files
from gymdeck.engine.config.request import Request, build_request
from gymdeck.engine.config.schema import SETTINGS, format_value, parse_value, with_values
from gymdeck.engine.config.settings import Config
from gymdeck.engine.config.toml_file import dump_config, read_config, read_values
from gymdeck.engine.errors import InputError
from gymdeck.engine.planning.checks import check_combinations
from gymdeck.engine.planning.resolve import resolve
from gymdeck.engine.runs.home import check_name
from tests.support import toy


def walker(*settings, **flags):
    return resolve(build_request("walker", list(settings), **flags))


@pytest.mark.parametrize("text", ["1e5", "100_000", "100000.0", " 1E+5 ", '"1e5"'])
def test_spellings_of_a_whole_number(text):
    assert walker(f"replay.capacity={text}").replay.capacity == 100_000


@pytest.mark.parametrize(
    ("settings", "expected"),
    [
        ((), ("xla", 1)),
        (("train.updates_per_decision=3",), ("graph", 2)),
        (("train.updates_per_decision=3", "run.threads=1"), ("xla", 1)),
        (("train.updates_per_decision=3", "run.precision=bfloat16"), ("xla", 1)),
        (("agent.critic_layers=[256,256]", "train.updates_per_decision=0.125"), ("xla", 1)),
        (("agent.critic_layers=[256,256]",), ("graph", 2)),
    ],
)
def test_updates_take_a_second_core_only_where_they_are_most_of_the_work(settings, expected):
    run = walker("run.threads=2", *settings).run
    assert (run.mode, run.learner_threads) == expected


def test_effort_has_no_size_among_discrete_actions():
    with pytest.raises(InputError, match="effort_cost needs continuous actions"):
        resolve(build_request("cartpole", ["env.effort_cost=0.1"]))


@pytest.mark.parametrize(
    ("setting", "message"),
    [
        ("agent.gamma=9.9", "agent.gamma must be a number, at least 0 and at most 1, not 9.9"),
        ("agent.gamma=0,99", "agent.gamma must be a number"),
        ("agent.learning_rate=nan", "must be a number"),
        ("eval.target=inf", "must be a number"),
        ("agent.batch_size=1.5", "must be a whole number"),
        ("agent.batch_size=true", "must be a whole number"),
        ("agent.gama=0.9", "Did you mean agent.gamma?"),
        ("learning_rate=0.1", "Did you mean agent.learning_rate?"),
        ("agent.gamma", "Expected section.key=value"),
        ("agent.dueling=true", "has no effect on tqc"),
        ("agent.name=dqn", "dqn needs discrete actions.* Use --agent tqc"),
        ("agent.name=tcq", "Unknown agent"),
        ("agent.dropped_quantiles=10", "must be below agent.quantiles"),
        ("replay.capacity=1e11", r"would take 12,400\.0 GB"),
        ("env.id=Taxi-v2", "The current version is Taxi-v4"),
        ("env.id=FrozenLake-v0", "The current version is FrozenLake-v1"),
        ("env.id=cartpole-v1", "Did you mean CartPole-v1?"),
        ("env.kwargs.hardkore=true", "unexpected keyword argument 'hardkore'"),
    ],
)
def test_bad_settings_name_their_cause(setting, message):
    with pytest.raises(InputError, match=message):
        walker(setting)


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("OldStep", r"must return \(observation, reward, terminated, truncated, info\)"),
        ("OldReset", r"def reset\(self, \*, seed=None"),
        ("WrongShape", r"has shape \(1,\), not \(4,\)"),
        ("Unbounded", "finite low and high"),
        ("Talking", r"action\['say'\] is Text.*must be Discrete, MultiDiscrete, MultiBinary, a bounded Box"),
        ("Ragged", r"observation\['enemies'\] is a Sequence"),
        ("Broken", r"KeyError: 'maze' \(toys.py, line \d+\)"),
        ("Ecko", "Did you mean Echo?"),
    ],
)
def test_environments_that_cannot_work_are_refused_with_the_fix(name, message):
    with pytest.raises(InputError, match=message):
        resolve(Request(values={"env.id": toy(name)}))


@pytest.mark.parametrize(
    ("kwargs", "chosen", "refused", "message"),
    [
        ({"counts": [2, 2]}, "dqn", "sac", "sac needs continuous actions, but .* has discrete ones"),
        ({"counts": [9] * 4}, "ppo", "dqn", "dqn takes up to 4,096 combinations.*Use --agent ppo, random"),
        ({"lever": True}, "ppo", "dqn", "has mixed ones. Use --agent ppo, random"),
    ],
)
def test_compound_actions_get_an_agent_that_takes_them(kwargs, chosen, refused, message):
    values = {"env.id": toy("Buttons"), "env.kwargs": kwargs}
    assert resolve(Request(values=values)).agent.name == chosen
    with pytest.raises(InputError, match=message):
        resolve(Request(values=values | {"agent.name": refused}))


def test_a_file_saved_on_windows_reads_like_any_other(tmp_path):
    text = 'extends = "walker"\n# γ, café\n[agent]\nlearning_rate = 3e-4\n[run]\nsteps = 1e5\n'
    (tmp_path / "windows.toml").write_bytes(text.replace("\n", "\r\n").encode("utf-8-sig"))
    config = resolve(Request(str(tmp_path / "windows.toml")))
    assert config == walker("agent.learning_rate=0.0003", steps=100_000)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("[run]\nseed = 1\n\n[agent]\n# gamma = 0.9\ngamma = 2\n", r"mine.toml, line 6: agent.gamma must"),
        ("[run]\nseed = 1\n[agnet]\ngamma = 0.9\n", r"line 4: Unknown setting agnet.gamma. Did you mean agent.gamma"),
        ("\nagent.layers = [0]\n", "line 2: agent.layers"),
        ("[agent\n", "not valid TOML.*line 1"),
        ('extends = "mine.toml"', "leads back to itself"),
        ("format = 99", "newer gymdeck"),
        ("#" * 1_000_001, "too large"),
    ],
    ids=range(7),
)
def test_errors_in_files_name_the_line(tmp_path, text, message):
    (tmp_path / "mine.toml").write_text(text)
    with pytest.raises(InputError, match=message):
        resolve(Request(str(tmp_path / "mine.toml")))


def test_budget_flags_replace_all_of_the_presets():
    run = walker(minutes="0.5").run
    assert (run.steps, run.episodes, run.minutes) == (0, 0, 0.5)


def test_another_environment_does_not_keep_the_presets_target():
    config = walker(env="Pendulum-v1")
    assert (config.eval.target, config.env.falls, config.agent.name) == (None, "none", "tqc")


@pytest.mark.parametrize(("env", "agent"), [("Echo", "q-learning"), ("Counter", "dqn"), ("Picture", "dqn")])
def test_an_environment_alone_gets_a_fitting_agent(env, agent):
    assert resolve(Request(values={"env.id": toy(env)})).agent.name == agent


def test_a_stored_config_reads_back_and_resolves_to_itself(tmp_path):
    config = walker("env.kwargs.hardcore=true", "eval.target=none")
    (file := tmp_path / "config.toml").write_text(dump_config(config))
    assert read_config(file) == config == resolve(Request(str(file)))


def test_every_default_can_be_typed():
    for key, setting in SETTINGS.items():
        assert parse_value(key, format_value(setting.default)) == setting.default


@pytest.mark.parametrize("name", preset_files())
def test_every_preset_has_settings_that_fit_together(name):
    values = load_preset(name)
    values.pop("sweep", None)
    check_combinations(with_values(Config(), {"run.steps": 1, **values}))


def test_presets_set_only_what_their_agent_uses():
    for preset in list_presets():
        assert preset.env and preset.description, preset
        own = read_values(preset_files()[preset.name]).keys() & SETTINGS.keys()
        assert all(SETTINGS[key].applies_to(preset.agent) for key in own), preset.name


@given(st.text("ab./\\[]- \n\0~$", max_size=6))
def test_names_are_plain_or_refused(name):
    try:
        check_name(name)
    except InputError:
        assert not name.isalpha()
    else:
        assert name[0].isalpha() and set(name) <= set("ab.-")
