import warnings
from importlib.util import find_spec
from pathlib import Path

from gymdeck.engine.training.quiet import quieten_imports


def test_a_healthy_log_has_no_error_and_no_advice_to_upgrade(deck):
    deck.call("train", "cartpole", "--steps", 1100, "--set", "eval.every=0", "--set", "run.mode=graph", "--name", "run")
    log = deck.home.run("run").log_file.read_text()
    assert "Finished." in log
    assert [word for word in ("cuda", "failed", "unmaintained", "upgrade") if word in log.lower()] == []


def test_compiling_tf_agents_is_quiet_but_the_users_code_still_warns(recwarn, monkeypatch):
    monkeypatch.delenv("TF_CPP_MIN_LOG_LEVEL", raising=False)
    warnings.simplefilter("always")
    quieten_imports()
    library = Path(find_spec("tf_agents").origin).parent / "utils" / "common.py"
    compile(library.read_text(), str(library), "exec")
    compile("x is ()", "agent.py", "exec")
    assert [each.filename for each in recwarn if each.category is SyntaxWarning] == ["agent.py"]
