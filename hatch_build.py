"""Builds the front end into the wheel, since built assets are not committed."""

import shutil
import subprocess
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface


class FrontEndHook(BuildHookInterface[Any]):
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        if version == "editable":
            return  # In a checkout, `make` builds the pages whenever their sources change.
        npm = shutil.which("npm")
        if npm is None:
            raise RuntimeError("Building Modelyard's pages needs Node 20.19 or later, with npm on PATH.")
        frontend = Path(self.root) / "frontend"
        installed, lock = frontend / "node_modules" / ".package-lock.json", frontend / "package-lock.json"
        if not installed.exists() or installed.stat().st_mtime < lock.stat().st_mtime:
            subprocess.run([npm, "ci", "--include=dev", "--no-audit", "--no-fund"], cwd=frontend, check=True)
        subprocess.run([npm, "run", "build"], cwd=frontend, check=True)
