from modelyard.site.celery import create_app


def main() -> None:
    create_app()
    from modelyard.cluster.scheduler.loop import Scheduler
    from modelyard.notices import sender
    from modelyard.usage import sampler
    from modelyard_serving.watching import sweeper
    from modelyard_training.schedules import clock
    from modelyard_training.sweeps.control import loop as sweeps
    from modelyard_training.tracking.services import retention

    sampler.start()
    sender.start()
    sweeper.start()
    clock.start()
    retention.start()
    sweeps.start()
    Scheduler().run()
