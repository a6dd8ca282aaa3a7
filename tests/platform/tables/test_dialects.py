"""Random tables, written by Python's csv module in random dialects, are read back."""

import csv
import gzip
import io
import random
from datetime import date, datetime, timedelta

import pytest

from modelyard.tables import read_table

WORDS = {
    "utf-8": ["Zürich", "北京", "naïve", "Ελλάδα", "🙂 ok"],
    "cp1252": ["Zürich", "São Paulo", "crème brûlée", "Málaga"],
    "gb18030": ["北京", "上海", "中国的首都", "数据"],
    "big5": ["台北", "高雄", "臺灣的城市", "資料"],
    "shift_jis": ["東京", "おおさか", "データ", "日本の首都"],
}
AWKWARD = ["None", "a, b", "x;y", 'say "hi" twice', "two\nlines", "p|q", "=SUM(A1)", "tab\there"]


class Style:
    def __init__(self, rng):
        self.rng = rng
        self.script = rng.choice(list(WORDS))
        self.encoding = rng.choice(["utf-8", "utf-8-sig", "utf-16"]) if self.script == "utf-8" else self.script
        self.separator, self.ending = rng.choice(",;\t|"), rng.choice(["\n", "\r\n", "\r"])
        self.marks = rng.choice([("", "."), (",", "."), (".", ","), ("", ","), (" ", ",")])
        self.dates = rng.choice(["%Y-%m-%d", "%d/%m/%Y", "%m/%d/%Y", "%d.%m.%Y", "%d %b %Y", "%B %d, %Y", "%Y/%m/%d"])
        self.truths = rng.choice([("false", "true"), ("FALSE", "TRUE"), ("No", "Yes")])
        self.missing = rng.choice(["", "NA", "N/A", "NULL", "?", "NaN", "\\N"])

    def number(self, text):
        return text.translate({ord(","): self.marks[0], ord("."): self.marks[1]})

    def cell(self, kind, first):
        """A value and its text. The first of a column is one that shows the column's notation."""
        rng = self.rng
        day = date(2021, 3, 25) + timedelta(0 if first else rng.randrange(2000))
        if kind == "integer":
            value = 7_654_321 if first else rng.randrange(-(10**6), 10**6)
            return value, self.number(f"{value:,}")
        if kind in ("number", "money"):
            value = rng.randrange(10**7) / 100
            return value, "$" * (kind == "money") + self.number(f"{value:,.2f}")
        if kind == "boolean":
            return (value := rng.random() < 0.5), self.truths[value]
        if kind == "date":
            return day, day.strftime(self.dates)
        if kind == "datetime":
            value = datetime(day.year, day.month, day.day) + timedelta(seconds=rng.randrange(86400))
            return value, value.strftime(f"{self.dates} %H:%M:%S")
        text = {
            "zip": f"{rng.randrange(10**4 if first else 10**5):05}",
            "card": str(rng.randrange(10**18, 10**19)),
            "words": rng.choice(WORDS[self.script] + AWKWARD * (not first)),
        }[kind]
        return text, text


def random_file(rng):
    style = Style(rng)
    kinds = rng.choices(["integer", "number", "money", "boolean", "date", "datetime", "zip", "card", "words"], k=6)
    kinds = [*kinds[: rng.randrange(2, 7)], "number"]
    rows = []
    for line in range(rng.choice([1, 3, 12, 120])):
        gaps = [line > 0 and rng.random() < 0.1 for _ in kinds[1:]] + [False]
        rows.append(
            [(None, style.missing) if gap else style.cell(k, not line) for k, gap in zip(kinds, gaps, strict=True)]
        )
    names = [f"{kind} {chr(97 + index)}" for index, kind in enumerate(kinds)]
    headed = len(rows) < 12 or rng.random() < 0.8 or "words" in kinds
    quoting, spaced = rng.choice([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]), rng.random() < 0.2

    def written(cell):
        text = io.StringIO()
        csv.writer(text, delimiter=style.separator, quoting=quoting).writerow([cell, "x"])
        return text.getvalue().rpartition(style.separator)[0]

    cells = [names] * headed + [[text for _, text in row] for row in rows]
    lines = [(style.separator + " " * spaced).join(map(written, row)) for row in cells]
    if rng.random() < 0.3:
        lines.insert(rng.randrange(1, len(lines) + 1), rng.choice(["", style.separator * (len(kinds) - 1)]))
    above = [
        [],
        [],
        [f"sep={style.separator}"],
        ["Quarterly report", ""],
        ["Sales" + style.separator * (len(kinds) - 1)],
    ]
    text = style.ending.join(rng.choice(above) + lines) + rng.choice(["", style.ending, style.ending * 3])
    data = rng.choice([bytes, bytes, gzip.compress])(text.encode(style.encoding))
    default = [f"column_{number + 1}" for number in range(len(kinds))]
    return data, names if headed else default, [tuple(value for value, _ in row) for row in rows]


@pytest.mark.parametrize(
    "seeds", [range(60), pytest.param(range(60, 400), marks=pytest.mark.slow)], ids=["few", "many"]
)
def test_random_tables_in_random_dialects_are_read_back(seeds, small_blocks):
    for seed in seeds:
        data, names, rows = random_file(random.Random(seed))
        if seed >= seeds[len(seeds) // 2]:
            small_blocks(len(data) // 3 + seed)
        frame = read_table(data).frame
        assert (frame.columns, frame.rows()) == (names, rows), f"seed {seed}"
