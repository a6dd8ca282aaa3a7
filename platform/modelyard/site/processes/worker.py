import os
import signal
import sys

from django.conf import settings

from modelyard.site.celery import create_app


def main() -> None:
    # Django's checks would load every view, and with them libraries that a worker has no use for.
    os.environ["CELERY_SKIP_CHECKS"] = "1"
    app = create_app()
    from modelyard.cluster import tasks
    from modelyard.cluster.agent.agent import Agent

    signal.signal(signal.SIGTERM, lambda *_: sys.exit())
    with Agent(settings.NODE_NAME, settings.DATA_DIR / "work") as agent:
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
