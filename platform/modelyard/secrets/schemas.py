import re
from datetime import datetime
from typing import Annotated

from ninja import Schema
from pydantic import AfterValidator, Field

from modelyard.core.schemas import Input
from modelyard.secrets.models import Secret

# Linux refuses a variable of more than 128 KB, and a character may take four bytes.
LONGEST_VALUE = 30_000
_THE_NODES = re.compile(r"MODELYARD_(?!GANG$)\w*|CUDA_VISIBLE_DEVICES|KEEL_GPU_MEMORY_LIMIT")


def _variable_name(name: str) -> str:
    if not re.fullmatch(r"[A-Za-z_][A-Za-z0-9_]*", name):
        raise ValueError("a name holds only letters, digits and _, and does not start with a digit, such as HF_TOKEN")
    return name


def _not_the_nodes(name: str) -> str:
    if _THE_NODES.fullmatch(name):
        raise ValueError(f"{name} is set by the node, so choose another name")
    return name


VariableName = Annotated[str, Field(max_length=100), AfterValidator(_variable_name)]
Variable = Annotated[VariableName, AfterValidator(_not_the_nodes)]


class SecretIn(Input):
    name: VariableName = Field(description="Also the variable in which a job finds it, unless the job names another.")
    value: str = Field(min_length=1, max_length=LONGEST_VALUE, repr=False)
    description: str | None = Field(None, max_length=300, description="If it is left out, the present one stays.")


class StoredSecretOut(Schema):
    id: str
    name: str
    description: str
    updated_by: str
    updated_at: datetime

    @staticmethod
    def resolve_updated_by(secret: Secret) -> str:
        return secret.updated_by.username
