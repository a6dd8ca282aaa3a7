"""The entry point of a notebook's sandbox."""

import os

from modelyard.workspace import Workspace
from modelyard_notebooks.inside import contract


def main() -> None:
    from jupyterlab.labapp import LabApp

    workspace, home = Workspace.from_environment(), os.environ[contract.HOME_VARIABLE]
    os.environ |= {"JUPYTER_TOKEN": os.environ.pop(contract.TOKEN_VARIABLE), "HOME": home}
    options = [f"--ServerApp.sock={workspace.serve_socket}", f"--ServerApp.root_dir={home}", "--no-browser"]
    LabApp.launch_instance([*options, "--allow-root", "--ServerApp.allow_remote_access=True"])
