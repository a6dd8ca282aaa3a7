import os
import socket
from datetime import date, datetime
from textwrap import dedent

import pytest

from modelyard.sandbox import landlock
from modelyard_training.components.data._scripts import UNTRUSTED_VARIABLE
from modelyard_training.graph.params import Fault
from tests.training.components.data.steps import ODD_NAMES, do, emptied, sketched, typed

TABLE = typed(**{name: ("integer", [1, None]) for name in ODD_NAMES}, id=("id", [7, 8]), void=("text", [None, None]))


def script(code, *tables, **params):
    return do("script", *(tables or [TABLE]), code="import polars as pl\n" + dedent(code).strip(), **params)


def test_a_script_gets_its_inputs_and_its_result_gets_the_platforms_types():
    code = """
        from datetime import datetime
        from zoneinfo import ZoneInfo
        def main(orders, days):
            print("had", days.height, "天")
            return orders.lazy().with_columns(
                small=pl.lit(3, pl.UInt8),
                ratio=pl.Series([0.5, float("inf")], dtype=pl.Float32),
                kind=pl.Series(["a", "b"], dtype=pl.Categorical),
                at=datetime(2024, 1, 1, 8, tzinfo=ZoneInfo("Asia/Shanghai")),
            )
    """
    done = script(code, TABLE, None, emptied(typed(d=("date", [date(2024, 1, 1)]))))
    assert done.sketch is None and "had 0 天" in done.log
    assert [row[:-4] for row in done.rows] == TABLE.frame.rows()
    assert [row[-4:] for row in done.rows] == [
        (3, 0.5, "a", datetime(2024, 1, 1)),
        (3, None, "b", datetime(2024, 1, 1)),
    ]
    assert list(done.types.values())[-6:] == ["id", "text", "integer", "number", "category", "datetime"]
    assert '"ratio" is infinite or not a number in 1 row' in done.warnings


@pytest.mark.slow
def test_declared_columns_are_known_before_a_run_and_checked_by_it():
    code = "def main(t1): return t1.with_columns(code=5, half=1)"
    columns = [{"name": "code", "type": "category"}, {"name": "half", "type": "number"}]
    done = script(code, keeps_columns=True, columns=columns)
    assert {column.name: column.type for column in done.sketch.columns} == done.types
    assert done.rows[0][-2:] == ("5", 1.0)
    with pytest.raises(Fault, match=r'lacks the declared column "halve"\. Did you mean "half"'):
        script(code, columns=[{"name": "halve"}])


@pytest.mark.parametrize(
    ("code", "said"),
    [
        ("def main(t1):\n    return t1 +", "Line 2 (return t1 +): invalid syntax."),
        ("x = 1", "needs a function main(t1)"),
        ("def main(a, b): pass", "With 1 input wired, the function must be main(t1)."),
        ("x = " + "-" * 40_000 + "1", "nested too deeply"),
    ],
    ids=range(4),
)
def test_analysis_reads_a_script_without_running_it(code, said):
    with pytest.raises(Fault) as caught:
        sketched("script", TABLE, code=code)
    assert said in caught.value.message


@pytest.mark.parametrize(
    ("code", "said"),
    [
        ("def half(n):\n    return n / 0\ndef main(t1):\n    half(1)", "Line 3 (return n / 0): ZeroDivisionError"),
        ("def main(t1): pass", "must return a Polars DataFrame or LazyFrame, but it returned nothing"),
        ("def main(t1): return pl.DataFrame({'l': [[1]]})", 'The column "l" has the type List'),
        ("import os\ndef main(t1): os.abort()", "ended by a signal"),
    ],
    ids=range(4),
)
@pytest.mark.slow
def test_a_script_that_fails_says_where(code, said):
    with pytest.raises(Fault) as caught:
        script(code)
    assert said in caught.value.message


@pytest.mark.skipif(landlock.version() < 6, reason="needs Linux 6.12 or later with Landlock on")
def test_a_script_cannot_reach_the_runs_files_token_or_process(tmp_path, monkeypatch):
    (cached := tmp_path / "cached").write_text("true")
    monkeypatch.setenv("MODELYARD_TOKEN", "secret")
    with socket.create_server(("127.0.0.1", 0)) as server:
        code = f"""
            import os, socket, subprocess
            def main(t1):
                tries = {{
                    "own file": lambda: open("mine", "w"),
                    "write": lambda: open("{cached}", "a"),
                    "read": lambda: open("{cached}"),
                    "create": lambda: open("{tmp_path}/results.json", "w"),
                    "delete": lambda: os.unlink("{cached}"),
                    "truncate": lambda: os.truncate("{cached}", 0),
                    "link": lambda: os.link("{cached}", "linked"),
                    "by a child": lambda: subprocess.run(["rm", "{cached}"], check=True),
                    "token": lambda: os.environ["MODELYARD_TOKEN"],
                    "variables": lambda: open("/proc/{os.getpid()}/environ"),
                    "memory": lambda: open("/proc/{os.getpid()}/mem", "rb"),
                    "signal": lambda: os.kill({os.getpid()}, 0),
                    "connect": lambda: socket.create_connection({server.getsockname()}),
                }}
                worked = []
                for name, attempt in tries.items():
                    try:
                        attempt()
                        worked.append(name)
                    except (OSError, KeyError, subprocess.CalledProcessError):
                        pass
                return pl.DataFrame({{"worked": worked}})
        """
        assert script(code).rows == [("own file",)]
    assert [path.read_text() for path in tmp_path.iterdir()] == ["true"]


def test_a_members_script_is_refused_where_it_cannot_be_confined(monkeypatch):
    monkeypatch.setattr(landlock, "version", lambda: 0)
    monkeypatch.setenv(UNTRUSTED_VARIABLE, "1")
    with pytest.raises(Fault, match="offers no Landlock"):
        script("def main(t1): return t1")
