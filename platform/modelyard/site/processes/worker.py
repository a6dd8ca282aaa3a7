import os
import signal
import sys
import warnings

from django.conf import settings

from modelyard.site.celery import create_app


def main() -> None:
    # Django's checks would load every view, and with them libraries that a worker has no use for.
    os.environ["CELERY_SKIP_CHECKS"] = "1"
    # Celery's advice on running as root names a flag that `up` does not have; it accepts no pickles either way.
    warnings.filterwarnings("ignore", "You're running the worker with superuser privileges")
    app = create_app()
    from modelyard.cluster import tasks
    from modelyard.cluster.agent.agent import Agent

    # Celery replaces this handler once it has started; either way the agent is left in good order.
    signal.signal(signal.SIGTERM, lambda *_: sys.exit())
    with Agent(settings.NODE_NAME, settings.DATA_DIR / "work") as agent:
        # The solo pool runs the task in this process, beside the agent. Launching only starts a thread.
        app.Worker(
            hostname=f"modelyard@{settings.NODE_NAME}",
            queues=[tasks.queue_of(agent.node.pk)],
            pool="solo",
            quiet=True,
            redirect_stdouts=False,
            without_gossip=True,
            without_mingle=True,
            without_heartbeat=True,
        ).start()
