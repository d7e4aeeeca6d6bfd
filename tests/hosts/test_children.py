"""Environments that use `multiprocessing`."""

from pathlib import Path

import pytest

from tests.hosts.writing import returns, train, write, write_env


@pytest.mark.parametrize("method", ["fork", "forkserver", "spawn"])
def test_child_processes_use_the_runs_copies(deck, method):
    write("sales.csv", "5")
    world = """
        import multiprocessing
        multiprocessing.set_forkserver_preload(["world"])
        def price():
            return {price} * float(Path("sales.csv").read_text())
        class World(Base):
            def __init__(self):
                self.pool = multiprocessing.get_context("{method}").Pool(1)
            def pay(self, action):
                return self.pool.apply(price)
            def close(self):
                self.pool.terminate()
    """
    train(deck, write_env(world.format(price=2, method=method)), steps=30)
    write_env(world.format(price=3, method=method))
    write("sales.csv", "7")
    assert returns(deck) == [10] * 3


def test_hosts_can_hold_many_semaphores(deck):
    world = """
        import multiprocessing
        class World(Base):
            def __init__(self):
                self.locks = [multiprocessing.Lock() for _ in range(120)]
    """
    assert train(deck, write_env(world), steps=30)["best_return"] == 1


def test_a_crash_leaves_no_semaphore_behind(deck):
    world = """
        import multiprocessing
        class World(Base):
            def pay(self, action):
                self.lock = multiprocessing.Lock()
                Path("name").write_text(self.lock._semlock.name)
                os._exit(3)
    """
    assert "status 3" in deck.call("check", "--env", write_env(world), status=2)[1]
    assert not Path("/dev/shm", "sem." + Path("name").read_text().lstrip("/")).exists()


@pytest.mark.parametrize("executor", ["ProcessPoolExecutor", "InterpreterPoolExecutor"])
def test_executors_use_the_runs_copies_and_are_no_part_of_its_state(deck, executor):
    write("sales.csv", "5")
    write("rules.py", "PRICE = 2\ndef price():\n    return PRICE * float(open('sales.csv').read())")
    world = f"""
        import concurrent.futures, rules
        class World(Base):
            def __init__(self):
                self.pool = concurrent.futures.{executor}(1)
            def pay(self, action):
                return self.pool.submit(rules.price).result()
            def close(self):
                self.pool.shutdown()
    """
    env = write_env(world)
    assert "do not depend" in deck.call("check", "--env", env, "--seconds", 0)[0]
    train(deck, env, steps=30)
    write("rules.py", Path("rules.py").read_text().replace("2", "3"))
    write("sales.csv", "7")
    assert returns(deck) == [10] * 3
