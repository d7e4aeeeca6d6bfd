"""Following files that grow, shrink and vanish, and drawing their numbers."""

import math

import pytest
from hypothesis import given
from hypothesis import strategies as st

from gymdeck.engine.analysis.chart import Axes, Line, Plot, draw_chart, ticks
from gymdeck.tui.data.run_files import MAX_LOG_BYTES, LogTail
from gymdeck.tui.data.runs import RunScanner
from gymdeck.tui.data.series import MAX_ROWS, Series, smoothed
from gymdeck.tui.formatting import elide, short_number, sparkline
from tests.tui.driving import stored


def rows(numbers):
    return "".join(f"{number},{2 * number}\n" for number in numbers)


@pytest.mark.parametrize("pieces", [1, 200])
def test_a_long_table_is_sampled_evenly_and_keeps_both_ends(tmp_path, pieces):
    file, size = tmp_path / "table.csv", 200_000 // pieces
    file.write_text("x,y\n")
    series = Series(file)
    for start in range(100_000, 300_000, size):
        with file.open("a") as table:
            table.write(rows(range(start, start + size)))
        assert series.refresh()
    points = series.points("x", "y")
    assert MAX_ROWS / 3 < len(points) <= MAX_ROWS + 1
    assert (points[0][0], points[-1][0]) == (100_000, 299_999)
    assert all(y == 2 * x for x, y in points)
    assert 0.4 < sum(x < 200_000 for x, _ in points) / len(points) < 0.6
    assert not series.refresh()


def test_a_table_that_was_saved_again_or_garbled_shows_its_whole_rows(tmp_path):
    file = tmp_path / "table.csv"
    file.write_bytes(b'\xef\xbb\xbf"x","y"\r\n"1","2"\r\n2,\xff\x00\r\n3,64,8\r\n5,10\r\n')
    series = Series(file)
    series.refresh()
    assert set(series.points("x", "y")) == {(1, 2), (5, 10)}


async def test_the_app_shows_a_run_whose_files_are_garbled(deck, open_app):
    run = stored(deck, "broken")
    for file in (run.table_file("metrics"), run.table_file("evaluations"), run.status_file, run.log_file):
        file.write_bytes(bytes(range(256)) * 40)
    async with open_app((120, 40)) as user:
        await user.sees("broken", "status.json is missing or damaged")


def test_a_half_written_row_waits_and_a_resume_replaces_rows(tmp_path):
    file = tmp_path / "table.csv"
    series = Series(file)
    assert not series.refresh()
    for text, expected in (
        ("1,2\n2,4\n3,", [2, 4]),
        ("1,2\n2,4\n3,6\n", [2, 4, 6]),
        ("1,2\n2,5\n3,7\n4,9\n", [2, 5, 7, 9]),
    ):
        file.write_text("x,y\n" + text)
        series.refresh()
        assert [y for _, y in series.points("x", "y")] == expected


def test_only_the_end_of_a_huge_log_is_kept(tmp_path):
    (file := tmp_path / "log").write_text(rows(range(300_000)) + "10%\r100%\nunfinis")
    tail = LogTail(file)
    tail.refresh()
    assert tail.content[1][-2:] == ["299999,599998", "100%"]
    assert sum(map(len, tail.content[1])) < MAX_LOG_BYTES


def test_the_scanner_rereads_only_what_changed(deck):
    runs = [stored(deck, f"run-{index}") for index in range(3)]
    scanner = RunScanner(deck.home)
    first = scanner.scan(set())
    assert [status.name for status in first.runs] == ["run-2", "run-1", "run-0"]
    assert scanner.scan(set()) is first
    status = runs[0].status()
    status.state = "running"
    runs[0].write_status(status)
    second = scanner.scan(set())
    # No worker holds its lock.
    assert second.runs[2].state == "failed"
    assert second.runs[0] is first.runs[0]


def test_a_sparkline_shows_a_collapse_and_skips_nan():
    assert sparkline([6, 6, 6, 6, math.nan, 6, 0, 0, 0], 4) == "▇▇▄▁"


def test_a_plot_puts_dots_where_the_points_are():
    assert [line.plain for line in Plot([Line([(0, 0), (3, 3)], "red")], 2, 1).rows()] == ["⡠⠊"]


def test_lines_that_end_in_one_cell_keep_their_letters():
    lines = [Line([(0, 0), (3, 3)], "red", letter="a"), Line([(0, 3), (3, 3)], "blue", letter="b")]
    assert Plot(lines, 4, 1).rows()[0].plain == "⠉⠉ba"


def test_an_x_axis_can_start_at_zero():
    *_, labels = draw_chart([Line([(5000, 1)], "red")], 60, 8, Axes(x_from_zero=True))
    assert labels.plain.split() == ["0", "2,000", "4,000"]


def test_numbers_worked_by_hand():
    assert smoothed([(0, 2), (1, 8)], 0.5) == [(0, 2), (1, 6)]
    assert ticks(-130, 310, 5) == [-100, 0, 100, 200, 300]
    assert [short_number(value) for value in (300.0, 12_345, 999_999, -0.000123)] == ["300", "12.3k", "1M", "-1.2e-4"]
    assert elide("sweep-gamma=0.9-seed1", 13) == "swee….9-seed1"


_NUMBERS = st.floats(-1e299, 1e299)


@given(
    st.lists(st.tuples(_NUMBERS, _NUMBERS), max_size=5), st.integers(0, 60), st.integers(0, 12), st.none() | _NUMBERS
)
def test_any_points_make_a_chart_of_the_right_height(points, width, height, target):
    assert len(draw_chart([Line(smoothed(points, 0.6), "red")], width, height, Axes(), target)) == max(3, height)
