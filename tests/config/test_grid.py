import pytest

from gymdeck.engine.config.grid import parse_grid, stored_grid
from gymdeck.engine.errors import InputError


def test_only_commas_at_the_top_separate_values():
    grid = parse_grid(["agent.layers=[64,64], [8]", "env.kwargs.text=\"a,]\",'b,c',d", "env.kwargs.at={x=1,y=2}"])
    assert grid == {
        "agent.layers": [(64, 64), (8,)],
        "env.kwargs.text": ["a,]", "b,c", "d"],
        "env.kwargs.at": [{"x": 1, "y": 2}],
    }


@pytest.mark.parametrize(
    ("assignments", "cause"),
    [
        (["agent.gamma=0.9,2"], "at most 1"),
        (["agent.gamma=0.9,"], "empty value"),
        (["agent.gamma"], "Expected"),
        (["agent.gama=0.9,0.99"], "Did you mean agent.gamma"),
        (["agent.gamma=0.9", "agent.gamma=0.8"], "set twice"),
    ],
)
def test_bad_grids_are_refused(assignments, cause):
    with pytest.raises(InputError, match=cause):
        parse_grid(assignments)


def test_a_files_keys_may_be_quoted_or_not_and_its_paths_are_its_own(tmp_path):
    file = tmp_path / "grid.toml"
    file.write_text('[sweep]\nseeds = 4\n"env.id" = ["maze.py:A"]\nenv.kwargs.size = [3, 5]\n')
    assert stored_grid(str(file)) == ({"env.id": [f"{tmp_path}/maze.py:A"], "env.kwargs.size": [3, 5]}, 4)
    file.write_text("[sweep]\nagent.gamma = 0.9\n")
    with pytest.raises(InputError, match="must be a list"):
        stored_grid(str(file))
