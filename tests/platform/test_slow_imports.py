import subprocess
import sys

PROGRAM = """
import sys
from modelyard_training.jobs.notebooks import reading
import nbformat

nbformat.validate(nbformat.v4.new_notebook())
print("jsonschema" in sys.modules, "rfc3987_syntax" in sys.modules)
"""


def test_notebooks_are_validated_without_the_grammar_of_international_addresses():
    assert subprocess.check_output([sys.executable, "-c", PROGRAM], text=True).split() == ["True", "False"]
