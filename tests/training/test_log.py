def test_a_healthy_log_has_no_error_and_no_advice_to_upgrade(deck):
    deck.call("train", "cartpole", "--steps", 1100, "--set", "eval.every=0", "--set", "run.mode=graph", "--name", "run")
    log = deck.home.run("run").log_file.read_text()
    assert "Finished." in log
    assert [word for word in ("cuda", "failed", "unmaintained", "upgrade") if word in log.lower()] == []
