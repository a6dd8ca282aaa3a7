"""The process of a build that was asked for by itself: it shows that the environment's interpreter starts."""

import os

_PROGRAM = "import platform, modelyard.workspace; print(f'Python {platform.python_version()} starts in it.')"


def main() -> None:
    python = os.environ["MODELYARD_PYTHON"]
    os.execv(python, [python, "-P", "-c", _PROGRAM])
