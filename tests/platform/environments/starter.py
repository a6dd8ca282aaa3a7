import os


def main():
    python = os.environ["MODELYARD_PYTHON"]
    os.execv(python, [python, "inputs/program.py"])
