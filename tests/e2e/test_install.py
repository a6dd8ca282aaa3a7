"""The two ways to install, each into a new environment outside the checkout. Both use what is committed."""

import os
import subprocess
import sys
import zipfile

import pytest

from tests.support.requirements import require_program

pytestmark = [pytest.mark.slow, pytest.mark.timeout(900)]

JOURNEYS = [
    "tests/e2e/browser/test_journey.py",
    "tests/e2e/cli/test_journey.py::test_a_file_becomes_a_served_model",
]


def run(*command, **options):
    result = subprocess.run(list(map(str, command)), capture_output=True, text=True, **options)
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


def build_wheel(checkout, folder):
    run("git", "clone", "--quiet", checkout, folder / "clone")
    run(sys.executable, "-m", "build", "--no-isolation", "--outdir", folder, folder / "clone")
    (wheel,) = folder.glob("*.whl")
    assert "modelyard/site/static/index.html" in zipfile.ZipFile(wheel).namelist()
    return wheel


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_an_installed_copy_runs_the_journey(source, tmp_path, request):
    for program in ("chromium", "curl", "git", "npm"):
        require_program(program)
    checkout, programs = request.config.rootpath, tmp_path / "environment" / "bin"
    package = build_wheel(checkout, tmp_path) if source == "wheel" else f"git+{checkout.as_uri()}"
    run(sys.executable, "-m", "venv", programs.parent)
    pins = checkout / "requirements" / "run.txt"
    run(programs / "pip", "install", "--quiet", "--constraint", pins, package, cwd=tmp_path)
    assert str(tmp_path) in run(programs / "python", "-c", "import keel; print(keel.__file__)", cwd=tmp_path)

    variables = os.environ | {"MODELYARD_TEST_COMMAND": str(programs / "modelyard")}
    summary = run(
        sys.executable, "-m", "pytest", "-q", "-p", "no:cacheprovider", *JOURNEYS, cwd=checkout, env=variables
    )
    assert "skipped" not in summary
