import pytest

import keel


@pytest.fixture(autouse=True)
def devices(setting):
    setting("num_cpu_devices", 4)
    return keel.devices()
