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


def install(folder, *arguments):
    """Gives the folder of the new environment's programs."""
    programs = folder / "environment" / "bin"
    run(sys.executable, "-m", "venv", "--without-pip", programs.parent)
    run(sys.executable, "-m", "pip", "--python", programs / "python", "install", "--quiet", *arguments, cwd=folder)
    return programs


@pytest.fixture(scope="module")
def wheel(request, tmp_path_factory):
    for program in ("git", "npm"):
        require_program(program)
    folder = tmp_path_factory.mktemp("wheel")
    run("git", "clone", "--quiet", request.config.rootpath, folder / "clone")
    run(sys.executable, "-m", "build", "--no-isolation", "--outdir", folder, folder / "clone")
    (built,) = folder.glob("*.whl")
    return built


def test_an_installed_wheel_runs_the_journey(wheel, tmp_path, request):
    for program in ("chromium", "curl"):
        require_program(program)
    checkout = request.config.rootpath
    programs = install(tmp_path, "--constraint", checkout / "requirements" / "run.txt", wheel)
    assert str(tmp_path) in run(programs / "python", "-c", "import keel; print(keel.__file__)", cwd=tmp_path)

    variables = os.environ | {"MODELYARD_TEST_COMMAND": str(programs / "modelyard")}
    summary = run(
        sys.executable, "-m", "pytest", "-q", "-p", "no:cacheprovider", *JOURNEYS, cwd=checkout, env=variables
    )
    assert "skipped" not in summary


def test_git_installs_the_wheels_very_files_and_requirements(wheel, tmp_path, request):
    programs = install(tmp_path, "--no-deps", "--no-compile", f"git+{request.config.rootpath.as_uri()}")
    (packages,) = programs.parent.glob("lib/python*/site-packages")
    with zipfile.ZipFile(wheel) as archive:
        # These two describe the installation and the tool that built it.
        names = [name for name in archive.namelist() if not name.endswith(("/RECORD", "/WHEEL"))]
        assert "modelyard/site/static/index.html" in names
        assert [name for name in names if (packages / name).read_bytes() != archive.read(name)] == []
    assert (programs / "modelyard").is_file()
