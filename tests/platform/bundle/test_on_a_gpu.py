import numpy as np
import pytest

from modelyard.bundle import Bundle
from modelyard.bundle.importing import import_model
from tests.engine.gpu.emulate import emulate_with
from tests.support.foreign_models import keel_network, network_logits

SIZES = (4, 2)


@pytest.mark.slow
def test_a_keel_bundle_that_was_made_on_the_cpu_runs_on_the_gpu_that_its_process_sees(tmp_path, monkeypatch):
    made = import_model(keel_network(tmp_path / "m.keel", SIZES)).bundle
    made.save(tmp_path / "m.zip")
    assert made.device == "cpu"

    emulate_with(monkeypatch)
    bundle, rows = Bundle.load(tmp_path / "m.zip"), np.arange(12, dtype=np.float32).reshape(3, 4)
    bundle.verify()
    assert bundle.device == bundle.tensor_model.program._exported(rows[:1].repeat(8, 0)).device.platform == "gpu"
    np.testing.assert_allclose(bundle.infer({"input": rows})["output"], network_logits(rows, SIZES), atol=1e-5)
