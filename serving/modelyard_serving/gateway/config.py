"""All that the gateway knows of the site: no database, no broker, and not the secret key."""

import os
from pathlib import Path
from typing import Self

from pydantic import BaseModel

_VARIABLE = "MODELYARD_GATEWAY_CONFIG"


class GatewayConfig(BaseModel):
    host: str
    port: int
    grpc_port: int
    web_url: str
    """Empty for a gateway with no site, which keeps to the table in `routes_file`."""
    secret: str
    routes_file: Path
    keys_required: bool = True
    stop_seconds: int = 4
    """For the requests in hand when it is told to stop."""

    def to_environment(self) -> dict[str, str]:
        return {_VARIABLE: self.model_dump_json()}

    @classmethod
    def from_environment(cls) -> Self:
        return cls.model_validate_json(os.environ[_VARIABLE])
