"""The entry point of a run. Importing is most of what a fully cached run does, so it is done with care."""

import gc

from modelyard import garbage


def main() -> None:
    # What the imports make lives until the exit. Frozen, it is searched for garbage neither now, nor later, nor then.
    gc.disable()
    from modelyard_training.graph.registry import components
    from modelyard_training.runner import process

    components()
    gc.freeze()
    gc.enable()
    garbage.collect_rarely()
    process.main()
