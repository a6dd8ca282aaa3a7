"""Filters and orders, on runs whose answers were worked out by hand."""

import contextlib
import math

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from modelyard.core.errors import Invalid
from modelyard_training.tracking import instants, searching
from modelyard_training.tracking.models import Input, RunStatus, TrackedRun
from modelyard_training.tracking.searching.conditions import holds_for
from modelyard_training.tracking.searching.grammar import parse_filter
from modelyard_training.tracking.services import experiments, logging, runs

RUNS = {
    "a": ([3, 0.5], {"lr": "1e-3", "batch size": "128", "opt": "Adam"}, {"note": "it's 100%"}),
    "b": ([0.1, 2], {"lr": "0.01", "batch size": "64", "opt": "adamw"}, {"note": "[É*]\\"}),
    "c": ([1, math.nan], {"lr": "auto", "opt": "sgd"}, {}),
    "d": ([math.inf], {}, {}),
    "e": ([], {}, {}),
}


@pytest.fixture
def rows(project):
    experiment, made = experiments.create(project.pk, "tuning"), {}
    for number, (name, (losses, params, tags)) in enumerate(RUNS.items()):
        parent = made["a"] if name == "e" else None
        made[name] = runs.create(
            experiment, project.owner, name=name, parent=parent, started_at=instants.at(1000 * number)
        )
        steps = range(len(losses))
        logging.log(made[name], params=params, tags=tags, points={"val/loss": (steps, losses, steps)})
    runs.set_status(made["a"], RunStatus.SUCCEEDED, instants.at(9000))
    runs.set_status(made["b"], RunStatus.CANCELLED, instants.at(2000))
    logging.add_inputs(made["b"], [Input(run=made["b"], name="iris", digest="1", context="train")])
    return TrackedRun.objects.all()


FILTERS = {
    "": "abcde",
    "metrics.val/loss < 1": "a",
    "metric.`val/loss` >= 2e0 and run_name != 'b'": "d",
    'metrics."val/loss" != .5': "bcd",
    "metrics.val/loss IS NULL": "e",
    "min.val/loss<=0.5 AND max.val/loss > 2": "a",
    "params.lr = '0.01'": "b",
    "params.lr != '0.01'": "ac",
    "params.lr < 0.005": "a",
    "params.`batch size` IS NOT NULL": "ab",
    "params.opt LIKE 'adam%'": "b",
    "params.opt ilike 'ADAM%'": "ab",
    "params.opt LIKE 's_d'": "c",
    "params.opt IN ('sgd', \"Adam\",)": "ac",
    "params.opt NOT IN ('sgd')": "ab",
    "tags.note = 'it''s 100%'": "a",
    "tags.note ILIKE '[é*]\\'": "b",
    "tags.note LIKE '*'": "",
    'tags.note = "\'; DROP TABLE tracking_tag; --"': "",
    "tags.mlflow.runName = 'c'": "c",
    "tags.mlflow.parentRunId IS NOT NULL": "e",
    "tags.mlflow.parentRunId != 'x'": "e",
    "attributes.status = 'FINISHED'": "a",
    "status IN ('KILLED', 'succeeded')": "ab",
    "start_time > 1000 AND created <= 3000": "cd",
    "attr.start_time = 2000": "c",
    "end_time >= -1e300 AND end_time != 2000": "a",
    "user_id = 'olive' AND experiment = 'tuning'": "abcde",
    "datasets.name = 'iris' AND datasets.context IN ('train')": "b",
}


def test_a_filter_finds_the_runs_that_it_describes(rows):
    found = {text: "".join(sorted(run.name for run in searching.filtered(rows, text))) for text in FILTERS}
    assert found == FILTERS


def test_text_in_json_is_compared_as_text_in_a_column_is(rows):
    for text, expected in FILTERS.items():
        if text.startswith(("params.opt", "params.`", "tags.note")):
            (comparison,) = parse_filter(text)
            values = {name: (params | tags).get(comparison.field.name) for name, (_, params, tags) in RUNS.items()}
            assert "".join(name for name, value in values.items() if holds_for(value, comparison)) == expected, text


def test_runs_without_a_value_come_last_and_the_newest_of_equals_first(rows):
    orders = {
        (): "edcba",
        ("metrics.val/loss",): "abdec",
        ("metrics.val/loss desc",): "dbaec",
        ("min.val/loss",): "baced",
        ("params.`batch size` ASC", "run_name"): "bacde",
        ("params.lr",): "abced",
        ("duration DESC", "start_time"): "abcde",
    }
    assert {order: "".join(run.name for run in searching.ordered(rows, order)) for order in orders} == orders


def test_a_bad_filter_is_refused_with_its_place_or_its_remedy(rows):
    for text, words in {
        "metrics.loss <": "a number, or a text in quotes, at its end",
        "params.a = 'x' params.b = 'y'": "needs AND at character 16",
        "params.a = 'x": "at character 12",
        "name = 'a' OR name = 'b'": "AND only",
        "loss < 1": "write metrics.`loss`",
        "scores.loss < 1": 'not "scores."',
        "metrics.loss = '1'": "without quotes",
        "tags.a = 1": "Put the value in quotes",
        "tags.a < 'b'": "not by <",
        "start_time LIKE '1%'": "is a number",
        " AND ".join(["name = 'a'"] * 51): "50 comparisons",
    }.items():
        with pytest.raises(Invalid, match=words):
            searching.filtered(rows, text)


FIELDS = st.sampled_from(
    ["metrics.a", "params.lr", "tags.`'`", "status", "end_time", "datasets.name", "duration", "id"]
)
OPERATORS = st.sampled_from(["=", "!=", "<", ">=", "LIKE", "ILIKE", "IN", "NOT IN", "IS NULL", "IS NOT NULL", "DESC"])
VALUES = st.sampled_from(["", "1e999", "-0", "9" * 400, "''", "'[%\\'", "'ß'", "('a')", "()"]) | st.text()


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture], max_examples=300, deadline=None)
@given(st.tuples(FIELDS, OPERATORS, VALUES).map(" ".join))
def test_any_text_is_answered_or_refused(rows, text):
    with contextlib.suppress(Invalid):
        assert set(searching.filtered(rows, text)) <= set(rows)
    with contextlib.suppress(Invalid):
        assert set(searching.ordered(rows, [text])) == set(rows)
