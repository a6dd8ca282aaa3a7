"""The architectures that the designer offers to start from."""

from modelyard_training.components.networks import _presets
from modelyard_training.graph.specs import PresetSpec

SMALL_MLP = PresetSpec(
    name="small_mlp",
    title="Two hidden layers",
    description="Dense layers over all features. It suits most tables.",
    architecture=_presets.small_mlp(),
)
WIDE_AND_DEEP = PresetSpec(
    name="wide_and_deep",
    title="Wide and deep",
    description="A linear model beside a network that embeds categories.",
    needs="categories_input",
    architecture=_presets.wide_and_deep(),
)
CNN = PresetSpec(
    name="cnn",
    title="Image CNN",
    description="Convolutions with batch norm and a skip connection.",
    needs="image_input",
    architecture=_presets.cnn(),
)
TEXT = PresetSpec(
    name="text",
    title="Text CNN",
    description="Embedded tokens, and filters that find short phrases.",
    needs="tokens_input",
    architecture=_presets.text(),
)
