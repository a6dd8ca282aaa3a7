import contextlib
import os
import resource
import signal
import sys
import threading

from django.conf import settings

from modelyard.site import environment
from modelyard.site.celery import create_app


def main() -> None:
    # Django's checks would load every view, and with them libraries that a worker has no use for.
    os.environ["CELERY_SKIP_CHECKS"] = "1"
    app = create_app()
    from modelyard.cluster import tasks
    from modelyard.cluster.agent import bytecode
    from modelyard.cluster.agent.agent import Agent
    from modelyard.volumes.steward import Steward

    _allow_many_connections()
    signal.signal(signal.SIGTERM, _leave)
    with (
        Agent(
            settings.NODE_NAME,
            settings.NODE_DIR / "work",
            identity=environment.node_identity(settings.NODE_DIR),
            on_replaced=lambda: os.kill(os.getpid(), signal.SIGTERM),
        ) as agent,
        Steward(agent.node, agent.relay),
    ):
        threading.Thread(target=bytecode.prepare, name="bytecode", daemon=True).start()
        # The solo pool runs the task in this process, beside the agent. Launching only starts a thread.
        # A WorkController is Celery's worker without its command line, which would take over signals and logging.
        app.WorkController(
            hostname=f"modelyard@{settings.NODE_NAME}",
            queues=[tasks.queue_of(agent.node.pk)],
            pool="solo",
            without_gossip=True,
            without_mingle=True,
            without_heartbeat=True,
        ).start()


def _leave(*_: object) -> None:
    # A service manager may send its own as well as the supervisor's, and a second must not cut the checkpoints short.
    signal.signal(signal.SIGTERM, lambda *_: None)
    sys.exit()


def _allow_many_connections() -> None:
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    with contextlib.suppress(ValueError, OSError):
        resource.setrlimit(resource.RLIMIT_NOFILE, (max(soft, min(hard, 65536)), hard))
