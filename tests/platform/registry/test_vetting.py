"""A model's code shares a sandbox with the writer of its bundle, so it can leave any file in the bundle's place."""

import os

import pytest

from modelyard.bundle import Manifest, read_manifest
from modelyard.registry import vetting_process
from modelyard.registry.import_process import BUNDLE_FILE, RESULT_FILE, Result
from modelyard.workspace import Workspace
from tests.support.code_models import MOODY, code_bundle


def test_the_site_is_told_what_the_bundle_holds_and_not_what_its_code_says(tmp_path, monkeypatch):
    space = Workspace(tmp_path, tmp_path, "")
    monkeypatch.setattr(Workspace, "from_environment", lambda: space)
    space.inputs.mkdir()
    space.outputs.mkdir()
    bundle = code_bundle(tmp_path, MOODY % 30)[0].rename(space.inputs / BUNDLE_FILE)
    forged = Result(source="onnx", sha256="0" * 64, warnings=["a\0" * 10_000], code="# Harmless.")
    (space.inputs / RESULT_FILE).write_text(forged.model_dump_json())

    vetting_process.main()
    result = Result.model_validate_json((space.outputs / RESULT_FILE).read_bytes())
    assert (result.source, result.warnings, result.code) == ("python", ["a" * 1000], MOODY % 30)
    assert Manifest.model_validate_json((space.outputs / "manifest.json").read_bytes()) == read_manifest(bundle)

    for file, cause in ((space.inputs / RESULT_FILE, "result.json is invalid"), (bundle, "more than 2 GB")):
        os.truncate(file, 2**32)
        with pytest.raises(SystemExit):
            vetting_process.main()
        assert cause in space.failure_file.read_text()
