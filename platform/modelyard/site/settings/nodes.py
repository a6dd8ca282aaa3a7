"""A node and the processes that it starts."""

import os

from modelyard.site import environment

NODE_NAME = os.environ.get("MODELYARD_NODE_NAME", "local")
SIMULATED_GPUS = int(os.environ.get("MODELYARD_SIMULATED_GPUS", "0"))
CPU_OVERSUBSCRIPTION = environment.positive_number("MODELYARD_CPU_OVERSUBSCRIPTION", 2)
