import pytest

from modelyard_training.graph.cache.code import _read, code_digest

SOURCES = {
    "__init__": "",
    "node": "def run():\n    from KIT import (\n        helper,\n    )\n",
    "helper": "import json\nfrom KIT.deep import thing\n",
    "deep": "thing = 1\n",
    "unused": "",
}


@pytest.mark.parametrize(("changed", "matters"), [("node", True), ("deep", True), ("unused", False)])
def test_a_components_code_is_what_it_imports_however_late(changed, matters, tmp_path, monkeypatch):
    kit = tmp_path / f"kit_{changed}"
    kit.mkdir()
    for name, source in SOURCES.items():
        (kit / f"{name}.py").write_text(source.replace("KIT", kit.name))
    monkeypatch.syspath_prepend(tmp_path)
    before = code_digest([f"{kit.name}.node"])
    (kit / f"{changed}.py").write_text("changed = True\n")
    _read.cache_clear()  # A process reads each file once.
    assert (code_digest([f"{kit.name}.node"]) != before) == matters
