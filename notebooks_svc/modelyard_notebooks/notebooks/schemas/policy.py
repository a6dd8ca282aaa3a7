from ninja import Schema
from pydantic import Field

from modelyard.core.schemas import Input
from modelyard_notebooks.notebooks.models import Policy
from modelyard_notebooks.notebooks.schemas.notebooks import Seconds


class NotebookPolicyIn(Input):
    """What is left out stays. A change holds for running notebooks too."""

    default_idle_seconds: Seconds | None = None
    longest_idle_seconds: Seconds | None = None
    lifetime_seconds: Seconds | None = Field(None, description="Null for no limit.")
    network: bool | None = None


class NotebookPolicyOut(Schema):
    default_idle_seconds: int
    longest_idle_seconds: int = Field(description="The most that a user may choose, or extend a notebook by.")
    lifetime_seconds: int | None = Field(description="A notebook is stopped this long after its start, busy or not.")
    network: bool = Field(description="Notebooks can reach the network, but for an admin's exceptions.")

    @staticmethod
    def resolve_default_idle_seconds(policy: Policy) -> int:
        return round(policy.default_idle_time.total_seconds())

    @staticmethod
    def resolve_longest_idle_seconds(policy: Policy) -> int:
        return round(policy.longest_idle_time.total_seconds())

    @staticmethod
    def resolve_lifetime_seconds(policy: Policy) -> int | None:
        return round(policy.lifetime.total_seconds()) if policy.lifetime else None
