import datetime
import random

import polars as pl
import pytest

from modelyard.datasets import grid

ROWS = 3000


@pytest.fixture(scope="module")
def table(tmp_path_factory):
    rng = random.Random(0)

    def column(draw):
        return [None if rng.random() < 0.1 else draw() for _ in range(ROWS)]

    columns = {
        "value": column(rng.random),
        "row": column(lambda: rng.randrange(3)),
        "^.*$": column(lambda: rng.choice("aBcé中") * rng.randrange(1, 4)),
        "*": column(lambda: rng.random() < 0.5),
        "day": column(lambda: datetime.date(2024, 1, 1) + datetime.timedelta(rng.randrange(400))),
    }
    path = tmp_path_factory.mktemp("grid") / "table[1].parquet"
    pl.DataFrame(columns).write_parquet(path, row_group_size=500)
    return path, columns


@pytest.mark.parametrize("descending", [False, True])
@pytest.mark.parametrize("name", ["value", "row", "^.*$", "*", "day"])
def test_a_page_of_a_large_table_is_what_a_stable_sort_gives(table, monkeypatch, name, descending):
    # So small a sample and margin that the bracket often misses, and has to be widened.
    for setting, value in {"_SORTED_WHOLE": 200, "_SAMPLE": 100, "_DEVIATIONS": 0.1, "_SPAN": 300}.items():
        monkeypatch.setattr(grid, setting, value)
    path, columns = table
    values = columns[name]
    present = [row for row in range(ROWS) if values[row] is not None]
    order = sorted(present, key=values.__getitem__, reverse=descending) + sorted(set(range(ROWS)) - set(present))
    for offset in (0, 1500, len(present) - 7, ROWS - 5, ROWS):
        rows, positions = grid.page(path, offset, 20, name, descending)
        assert positions == order[offset : offset + 20]
        assert rows.to_dict(as_series=False) == {key: [each[row] for row in positions] for key, each in columns.items()}


def test_rows_are_sorted_through_the_api_and_long_integers_keep_their_digits(owner, project):
    content = b"name,grains\nb,9007199254740993\na,7\nc,\n"
    rows = f"/datasets/{owner.upload(project, content).json()['id']}/rows"
    page = owner.get(f"{rows}?sort=name&descending=true&exact=true&positions=true")
    assert (page["positions"], page["items"][1]["grains"]) == ([2, 0, 1], "9007199254740993")
    assert owner.refusal("GET", f"{rows}?sort=weight") == (422, 'flowers v1 has no column "weight" to sort by.')


def test_only_integers_that_a_double_cannot_hold_become_text():
    row = {"safe": 2**53 - 1, "large": 2**63 - 1, "negative": -(2**53), "float": 1e30}
    assert grid.exactly([row]) == [row | {"large": "9223372036854775807", "negative": "-9007199254740992"}]
