"""A node and the processes that it starts."""

import os
from pathlib import Path

from modelyard import egress
from modelyard.site import environment, ports


def _hosts(variable: str) -> tuple[egress.Hosts, ...]:
    try:
        return egress.parse_hosts(os.environ.get(variable, ""))
    except ValueError as error:
        raise environment.StartupError(f"{variable}: {error}") from error


def _if_set(variable: str) -> float:
    return environment.positive_number(variable, 1) if os.environ.get(variable) else 0


def _choice(variable: str, *choices: str) -> str:
    """The first is the default."""
    if (choice := os.environ.get(variable) or choices[0]) not in choices:
        *others, last = (f'"{each}"' for each in choices)
        raise environment.StartupError(f'{variable} must be {", ".join(others)} or {last}, not "{choice}".')
    return choice


def _volume() -> Path | None:
    if (text := os.environ.get("MODELYARD_VOLUME_DIR")) and not Path(text).is_absolute():
        raise environment.StartupError(f'MODELYARD_VOLUME_DIR must be a full path, not "{text}".')
    return Path(text) if text else None


NODE_NAME = os.environ.get("MODELYARD_NODE_NAME", "local")
SIMULATED_GPUS = int(os.environ.get("MODELYARD_SIMULATED_GPUS", "0"))
CPU_OVERSUBSCRIPTION = environment.positive_number("MODELYARD_CPU_OVERSUBSCRIPTION", 2)
# With 0, all that the machine has.
NODE_CPUS = round(_if_set("MODELYARD_NODE_CPUS"))
NODE_MEMORY_MB = round(_if_set("MODELYARD_NODE_MEMORY_GB") * 1024)

# `modelyard worker` sets these. Without them, the node is that of `up`, beside the web app and the gateway.
NODE_DIR = Path(os.environ.get("MODELYARD_NODE_DIR") or environment.data_dir())
WEB_URL = os.environ.get("MODELYARD_NODE_WEB_URL", "")
RELAY_HOST, RELAY_PORT = ports.split(os.environ.get("MODELYARD_NODE_RELAY", "127.0.0.1"), "--relay")
RELAY_ADVERTISED = ports.split(os.environ.get("MODELYARD_NODE_ADVERTISED", ""), "--advertise")

# Homes and shared folders live there if it is set, and otherwise each on the node that first used it.
VOLUME_DIR = _volume()

SANDBOX = _choice("MODELYARD_SANDBOX", "on", "off") == "on"
SANDBOX_PATHS = environment.folders("MODELYARD_SANDBOX_PATHS")
EGRESS_ALLOW = _hosts("MODELYARD_EGRESS_ALLOW")
EGRESS_DENY = _hosts("MODELYARD_EGRESS_DENY")
GANG_NETWORK = _choice("MODELYARD_GANG_NETWORK", "confined", "open", "off")
GANG_INTERFACE = os.environ.get("MODELYARD_GANG_INTERFACE", "")

CHECKPOINT_INTERVAL = environment.positive_number("MODELYARD_CHECKPOINT_SECONDS", 300)
CHECKPOINT_BYTES = round(environment.positive_number("MODELYARD_CHECKPOINT_GB", 100) * 2**30)
LOG_BYTES = round(environment.positive_number("MODELYARD_LOG_MB", 4096) * 2**20)
HUNG_SECONDS = environment.positive_number("MODELYARD_HUNG_SECONDS", 600)
RESULT_CACHE_BYTES = round(environment.positive_number("MODELYARD_RESULT_CACHE_GB", 20) * 2**30)
CODE_CACHE_BYTES = round(environment.positive_number("MODELYARD_CODE_CACHE_GB", 2) * 2**30)
