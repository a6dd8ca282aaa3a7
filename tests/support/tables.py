"""Small real tables, from the sets that scikit-learn ships."""

import csv
import io
from functools import cache


@cache
def flowers_csv():
    """Fisher's irises, with a category that depends on nothing."""
    from sklearn.datasets import load_iris

    iris = load_iris()
    lines = ["sepal length,sepal width,petal length,petal width,bed,species"]
    for number, (row, label) in enumerate(zip(iris.data, iris.target, strict=True)):
        lines.append(",".join([*map(str, row), ("north", "south")[number % 2], iris.target_names[label]]))
    return "\n".join([*lines, ""]).encode()


def parse_csv(text):
    return list(csv.DictReader(io.StringIO(text)))


def hold_out_every_fifth_row(source, folder):
    """Paths of the rows to learn from, and of rows 4, 9, … to score."""
    header, *rows = source.read_text().splitlines()
    parts = {"learn": [r for i, r in enumerate(rows) if i % 5 != 4], "score": rows[4::5]}
    for name, lines in parts.items():
        (folder / f"{source.stem}-{name}.csv").write_text("\n".join([header, *lines, ""]))
    return [folder / f"{source.stem}-{name}.csv" for name in parts]
