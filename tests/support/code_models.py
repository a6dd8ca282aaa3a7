"""Models that are a `predict.py`."""

import textwrap

from modelyard.client.model_inspection import read_here

# It doubles a number, except for a few that stand for the ways in which code goes wrong.
MOODY = """
import os, signal, sys, time

EXAMPLE = [{"x": 1.5}, {"x": 2.5}]
TIMEOUT = %s

class BadInput(Exception):
    pass

def load(folder):
    return 2

def stall():
    time.sleep(600)

def predict(factor, rows):
    xs = [row["x"] for row in rows]
    print("predicting", xs)
    if -1 in xs:
        return [1 / 0]
    if -2 in xs:
        os.kill(os.getpid(), signal.SIGSEGV)
    if -3 in xs:
        stall()
    if -4 in xs:
        return [0.0] * (len(xs) + 1)
    if -5 in xs:
        raise BadInput("x cannot be -5")
    if -6 in xs:
        sys.exit(3)
    return [factor * x for x in xs]
"""


def model_folder(folder, source, **files):
    folder.mkdir(parents=True, exist_ok=True)
    for name, content in {"predict.py": textwrap.dedent(source), **files}.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return folder


def code_bundle(folder, source, files=None, **options):
    """The bundle's path, and the summary of its import."""
    path = folder / "model.bundle.zip"
    return path, read_here(model_folder(folder / "model", source, **files or {}), options, path, run_code=True)
