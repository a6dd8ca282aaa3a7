"""Each example, shortened. docs/performance.md has what they reach in full."""

import subprocess
import sys
from pathlib import Path

import pytest

from tests.support.requirements import require_file

EXAMPLES = Path(__file__).parents[2] / "examples"


def run(name, *options):
    finished = subprocess.run([sys.executable, EXAMPLES / name, *options], capture_output=True, text=True, check=False)
    assert finished.returncode == 0, finished.stderr
    return finished.stdout


def score(name, *options):
    return float(run(name, *options).split()[-1])


@pytest.mark.slow
def test_the_cnn_learns_fashion_mnist():
    folder = require_file("/usr/share/datasets/fashion-mnist", "dataset-fashion-mnist")
    assert score("fashion_cnn.py", "--data", folder, "--limit", "2000", "--epochs", "1") > 0.65


@pytest.mark.parametrize("name", ["sms_lstm.py", pytest.param("sms_transformer.py", marks=pytest.mark.slow)])
def test_a_sequence_model_finds_spam(name, real_data):
    assert score(name, real_data / "SMSSpamCollection.tsv", "--epochs", "1") >= 0.98


def test_the_pmap_loop_learns_the_same_on_one_device_and_on_four(monkeypatch):
    printed = []
    for count in ("1", "4"):
        monkeypatch.setenv("KEEL_NUM_CPU_DEVICES", count)
        printed.append([float(line.split()[-1]) for line in run("pmap_loop.py", "--steps", "200").splitlines()])
    assert printed[1][0] == pytest.approx(printed[0][0], abs=2e-3)
    assert min(printed[0][-1], printed[1][-1]) > 0.95


@pytest.mark.slow
def test_a_split_table_finds_spam(real_data, monkeypatch):
    monkeypatch.setenv("KEEL_NUM_CPU_DEVICES", "2")
    assert score("sms_large_table.py", real_data / "SMSSpamCollection.tsv", "--rows", "20000", "--epochs", "1") >= 0.97


def test_the_custom_loop_learns_and_resumes_to_the_same_losses(tmp_path):
    whole = run("custom_loop.py", "--epochs", "16").splitlines()
    run("custom_loop.py", "--epochs", "9", "--checkpoints", tmp_path)
    assert run("custom_loop.py", "--epochs", "16", "--checkpoints", tmp_path).splitlines() == whole[9:]
    assert float(whole[-1].split()[-1]) > 0.9


@pytest.mark.slow
def test_the_distributed_cnn_learns_on_two_devices(monkeypatch):
    folder = require_file("/usr/share/datasets/fashion-mnist", "dataset-fashion-mnist")
    monkeypatch.setenv("KEEL_NUM_CPU_DEVICES", "2")
    printed = run("distributed_cnn.py", "--data", folder, "--limit", "512", "--epochs", "6")
    assert printed.startswith("devices 2,") and float(printed.split()[-1]) > 0.6
