import numpy as np
import pytest

import keel
from tests.engine.gpu.test_fit_on_gpus import fit
from tests.engine.train.test_preemption import Watch, attempt  # noqa: F401 - a fixture

pytestmark = pytest.mark.usefixtures("emulated_gpus")


def test_a_training_that_is_preempted_on_a_gpu_resumes_there_or_on_the_cpu(attempt):  # noqa: F811
    undisturbed = fit()
    for step in (1, 7):
        with attempt(ends_by_signal=True):
            fit(callbacks=[Watch(step)])
    with attempt(), keel.default_device("cpu"):
        resumed = fit(callbacks=[Watch()])
    assert (resumed.resumed_from, resumed.model.weight.device.platform) == (7, "cpu")
    np.testing.assert_allclose(resumed.model.weight, undisturbed.model.weight, rtol=1e-5)
