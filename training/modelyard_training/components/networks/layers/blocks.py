"""The layer that runs a named graph of layers."""

from pydantic import Field

from keel import nn
from modelyard_training.graph.declare import layer
from modelyard_training.graph.params import Params


class BlockParams(Params):
    block: str = Field(min_length=1, title="Block", description="The name of the block to run.")
    repeat: int = Field(
        1, ge=1, le=100, title="Repeat", description="How many times to run it. Each time has weights of its own."
    )
    skip: bool = Field(False, title="Skip connection", description="Add each repetition's input to its output.")
    recompute: bool = Field(
        False, title="Recompute", description="Save memory in training by computing its inner values twice."
    )


@layer("Block", "Blocks", nn.Sequential, nn.Residual, nn.Remat)
def block(params: BlockParams, repetitions: list[nn.Sequential]) -> nn.Module:
    """A group of layers that is drawn once, and can be repeated and used in several places."""
    parts = [nn.Residual(body) if params.skip else body for body in repetitions]
    return nn.Sequential(nn.Remat(part) if params.recompute else part for part in parts)
