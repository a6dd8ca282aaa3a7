from datetime import date, datetime
from zoneinfo import ZoneInfo

import polars as pl
import pytest

from modelyard_training.graph import Graph, analyse
from modelyard_training.graph.arguments import Arguments, with_arguments
from modelyard_training.graph.builder import Builder
from modelyard_training.graph.params import Fault
from tests.training.graph.harness import analyse_graph, info_of, table_of

AT = datetime(2025, 3, 1, 0, 30, tzinfo=ZoneInfo("Asia/Shanghai"))
AWKWARD = ["O'Hara", "' OR '1'='1", "a\\", "\\' --", "${city}", "$$", '"', "`", "/* x", "上海\n", ""]


def arguments(**given):
    p = Builder()
    p.parameter("city", "Oslo")
    p.parameter("least", 3)
    p.parameter("rate", 0.5)
    p.parameter("strict", True)
    p.parameter("since", date(2024, 2, 28))
    return Arguments(with_arguments(p.graph(), given, AT))


def test_text_gets_defaults_given_values_and_the_time_in_its_zone():
    text = "${city} ${least} ${strict} ${since+2} ${run_date} ${ run_date - 1 } ${run_time} $${city} $5 {x}"
    assert arguments(least="7").in_text(text) == (
        "Oslo 7 true 2024-03-01 2025-03-01 2025-02-28 2025-03-01T00:30:00+08:00 ${city} $5 {x}"
    )
    assert arguments(run_time="2020-01-05T23:00:00-05:00").in_text("${run_date}") == "2020-01-05"


@pytest.mark.parametrize("value", AWKWARD)
def test_a_value_in_sql_is_only_ever_a_value(value):
    query = """SELECT ${city} AS alone, '<${city}>' AS within, 1 AS "n${city}" /* it's ${city} */ FROM t -- ${city}"""
    found = pl.SQLContext(t=pl.DataFrame({"x": [1]})).execute(arguments(city=value).in_code(query), eager=True)
    assert found.rows(named=True) == [{"alone": value, "within": f"<{value}>", f"n{value}": 1}]


def test_a_value_in_sql_keeps_its_type():
    query = "SELECT 1-${least} AS a, ${rate} AS b, ${strict} AS c, ${since} AS d, ${run_time} AS e FROM t"
    found = pl.SQLContext(t=pl.DataFrame({"x": [1]})).execute(arguments(least=-2).in_code(query), eager=True)
    assert found.row(0) == (3, 0.5, True, date(2024, 2, 28), datetime(2025, 2, 28, 16, 30))


@pytest.mark.parametrize(
    ("code", "complaint"),
    [
        ("SELECT * FROM sales_${city}", "joined to other text"),
        ("SELECT $$ ${city} $$", "joined to other text"),
        ("SELECT E'${city}'", "joined to other text"),
        ("SELECT 'a\\' ${city} '", "no backslash"),
        ("SELECT '${city}", "not closed"),
        ("SELECT ${cty}", 'no run parameter "cty". Did you mean "city"'),
        ("SELECT ${least + 1}", "only to a date or a time"),
    ],
)
def test_a_reference_that_cannot_be_made_safe_is_refused(code, complaint):
    with pytest.raises(Fault, match=complaint):
        arguments().in_code(code, "postgresql")


@pytest.mark.parametrize(
    ("given", "complaint"),
    [
        ({"least": "1; DROP"}, '"least" is "1; DROP", but it must be a whole number'),
        ({"least": 1.5}, "a whole number"),
        ({"rate": "nan"}, "must be a number"),
        ({"run_date": "31/03/2025"}, "a date such as"),
        ({"leats": 1}, 'no parameter "leats". Did you mean "least"'),
    ],
)
def test_a_value_must_suit_its_parameter(given, complaint):
    with pytest.raises(Fault, match=complaint):
        arguments(**given)


def test_analysis_sees_the_values_and_marks_an_unknown_name_where_it_stands():
    p, data = Builder(), table_of({"x": [1, 2]})
    source = p.dataset(dataset="data")
    p.write_dataset(source, id="good", name=f"scores-{p.parameter('city', 'Oslo')}")
    p.write_dataset(source, id="bad", name="scores-${town}")
    analysis = analyse_graph(p, data=data)
    assert [(problem.node, problem.param) for problem in analysis.problems] == [("bad", "name")]
    assert analysis.nodes["good"].summary == "→ scores-Oslo"
    fixed = with_arguments(p.graph(), {"city": "${run_date}"}, AT)
    assert analyse(fixed, lambda *_: info_of(data)).nodes["good"].summary == "→ scores-${run_date}"


def test_a_parameter_cannot_take_another_ones_name():
    graph = Graph(parameters=[{"name": "run_date"}, {"name": "a"}, {"name": "a"}])
    assert [fault.message.split(".")[0] for fault in Arguments(graph).faults] == [
        'The run parameter "run_date" is built in',
        'The run parameter "a" is declared twice',
    ]
