import contextlib
from types import SimpleNamespace

import pytest
from django.utils import timezone

from modelyard import egress
from modelyard.cluster.agent.proxy import Proxy
from modelyard.cluster.agent.relay import Relay
from modelyard.cluster.hardware import Needs
from modelyard.cluster.services import attempts, nodes, workloads
from modelyard.volumes import mounting, services
from modelyard.volumes.steward import Steward


class Machine:
    """A node with its real relay and steward. A process has one set of settings, so the latest to act has them."""

    def __init__(self, name, settings, folder):
        self.name, self.folder, self.volume, self._settings = name, folder, None, settings
        self.relay = Relay("http://127.0.0.1:1", Proxy(egress.Rules()))
        self.address = f"127.0.0.1:{self.relay.start('127.0.0.1', 0)}"
        self.node = nodes.join(name, cores=2, simulated_gpus=0, relay=self.address)
        self.act()
        self._steward = Steward(self.node, self.relay)

    def act(self):
        self._settings.NODE_NAME, self._settings.NODE_DIR = self.name, self.folder
        self._settings.VOLUME_DIR = self.volume

    def tend(self):
        self.act()
        self._steward.tend()
        self.node.refresh_from_db()

    def prepare(self, workload):
        """Places the work here, and gives what an agent gives its kind."""
        attempt, said = attempts.place(workload.pk, self.node.pk, [], timezone.now()), []
        return SimpleNamespace(
            attempt=attempt,
            said=said,
            say=said.append,
            persist=lambda action: action(),
            check=lambda: None,
            seen=lambda name, folder: folder,
        )

    def mount(self, preparer, **volumes):
        self.act()
        return mounting.mounted(preparer, **volumes)


@pytest.fixture
def machine(db, settings, tmp_path):
    with contextlib.ExitStack() as stack:

        def machine(name, volume=None):
            made = Machine(name, settings, tmp_path / name)
            stack.callback(made.relay.stop)
            made.volume = volume
            made.tend()
            return made

        yield machine


@pytest.fixture
def submit(settings, project, owner):
    settings.WORKLOAD_KINDS = settings.WORKLOAD_KINDS | {"Script": "tests.platform.cluster.kinds.Script"}
    return lambda *volumes: workloads.submit(
        project, owner.user, kind="Script", name="work", needs=services.pinned(Needs(100), *volumes)
    )


@pytest.fixture
def use(submit):
    """Has a workload use a folder on a machine and end, and gives the folder's path."""

    def use(machine, volume):
        workload = submit(volume)
        preparer = machine.prepare(workload)
        with machine.mount(preparer, **{volume.kind: volume}) as equipment:
            path = equipment.writable[volume.kind]
        attempts.finish(preparer.attempt.pk, "succeeded")
        volume.refresh_from_db()
        return path

    return use


@pytest.fixture
def home(project):
    return services.create_home(project)


@pytest.fixture
def shared(project):
    return services.shared_of(project)
