from modelyard.site.celery import create_app


def main() -> None:
    create_app()
    from modelyard.cluster.scheduler.loop import Scheduler

    Scheduler().run()
