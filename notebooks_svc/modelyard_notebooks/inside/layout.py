"""Where things lie in a notebook's sandbox."""

import os
import sys
from dataclasses import dataclass
from pathlib import Path

from modelyard_notebooks.inside import contract


@dataclass(frozen=True)
class Layout:
    home: Path
    session: Path
    """Ends with this start. Credentials, and whatever depends on the node, go here and never into the home."""

    python: Path
    """That of the notebook's environment, or the node's."""

    @property
    def private(self) -> Path:
        return self.home / contract.PRIVATE_FOLDER

    @property
    def venv(self) -> Path:
        """Compiled packages work with one version of Python, and nodes may differ."""
        return self.private / f"python{sys.version_info.major}.{sys.version_info.minor}"

    @property
    def jupyter_data(self) -> Path:
        return self.session / "jupyter"

    def jupyter_variables(self) -> dict[str, str]:
        """JupyterLab's settings last. The server's configuration is not the home's, so no mistake there can stop it."""
        return {
            "JUPYTER_CONFIG_DIR": str(self.session / "jupyter-config"),
            "JUPYTER_RUNTIME_DIR": str(self.session / "jupyter-runtime"),
            "JUPYTER_PATH": os.pathsep.join(map(str, [self.jupyter_data, self.venv / "share" / "jupyter"])),
            "JUPYTERLAB_SETTINGS_DIR": str(self.home / ".jupyter" / "lab" / "user-settings"),
            "JUPYTERLAB_WORKSPACES_DIR": str(self.home / ".jupyter" / "lab" / "workspaces"),
        }
