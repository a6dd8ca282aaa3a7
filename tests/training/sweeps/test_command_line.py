import argparse
import shlex

import pytest
import typer

from modelyard.client.cli.sweep_options import space_of
from modelyard.client.sweeps import Range
from modelyard_training.sweeps.subjects.command_line import fill, settings_in


@pytest.mark.parametrize(
    ("given", "point", "wanted"),
    [
        ("in.csv", {"lr": 0.1}, "in.csv --lr 0.1"),
        ("--lr 3 in.csv --lr-decay 2", {"lr": 0.1}, "--lr 0.1 in.csv --lr-decay 2"),
        ("--lr=3", {"lr": 1e-05}, "--lr=1e-05"),
        ("--shift -3 -v", {"shift": 2}, "--shift 2 -v"),
        ("+opt.lr=3 seed=1", {"opt.lr": 0.1}, "+opt.lr=0.1 seed=1"),
        ("-n {n} --out run-{n}/{other}", {"n": 4}, "-n 4 --out run-4/{other}"),
        ("--amp in.csv", {"amp": False, "fast": True}, "in.csv --fast"),
        ("--amp True --bias false", {"amp": False, "bias": True}, "--amp False --bias true"),
        ("--sizes 1 2 3 --clip 1", {"sizes": [8, 4], "clip": None}, "--sizes 8 4"),
        ("--a 1 -- --b 2", {"b": 3}, "--a 1 --b 3 -- --b 2"),
        ("--text {text}", {"text": "{n}; $(x) 'y'", "n": 1}, """--text "{n}; $(x) 'y'" --n 1"""),
    ],
)
def test_values_reach_the_arguments_in_the_form_that_the_script_takes(given, point, wanted):
    assert fill(shlex.split(given), {}, point)[0] == shlex.split(wanted)


def test_argparse_reads_back_values_that_look_like_options():
    parser = argparse.ArgumentParser()
    parser.add_argument("--shift", type=float)
    parser.add_argument("--text")
    point = {"shift": -1e-05, "text": "--help"}
    assert vars(parser.parse_args(fill(["--shift", "1"], {}, point)[0])) == point


def test_a_placeholder_in_a_variable_takes_the_value_in_place_of_an_option():
    assert fill([], {"RATE": "{lr}"}, {"lr": 0.5}) == ([], {"RATE": "0.5"})
    assert settings_in(["--n", "3", "--amp", "--x=1e400"], {"RATE": "{lr}"}) == {
        "n": 3,
        "amp": True,
        "x": "1e400",
        "lr": None,
    }


def test_the_command_reads_ranges_lists_and_tied_names():
    params = ["lr=1e-4..0.1:log", "a+b=-2..8:2", "--tag=007,relu,1.5,true,null", 'cols=[["a,b"],[]]']
    assert space_of(params) == {
        ("lr",): Range(1e-4, 0.1, log=True),
        ("a", "b"): Range(-2, 8, 2),
        ("tag",): ["007", "relu", 1.5, True, None],
        ("cols",): [["a,b"], []],
    }
    with pytest.raises(typer.BadParameter, match="is not a range such as"):
        space_of(["lr=1..2:logs"])
