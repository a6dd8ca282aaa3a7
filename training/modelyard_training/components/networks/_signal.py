"""What passes from layer to layer, and how a layer refuses what it is given."""

import math
from dataclasses import dataclass

import keel
from keel import nn

Shape = tuple[int, ...]

MAX_UNITS = 65_536


@dataclass(frozen=True)
class Signal:
    """One row's values. With a `vocabulary` they are whole numbers below it, of which 0 is padding if `padded`.

    `masked` says that a mask of the real steps travels beside them.
    """

    shape: Shape
    vocabulary: int | None = None
    padded: bool = False
    masked: bool = False

    @property
    def features(self) -> int:
        return self.shape[-1]

    @property
    def size(self) -> int:
        return math.prod(self.shape)

    def spec(self, *batch: int) -> keel.ShapeDtypeStruct:
        return keel.ShapeDtypeStruct((*batch, *self.shape), "int32" if self.vocabulary else "float32")

    def mask_spec(self, *batch: int) -> keel.ShapeDtypeStruct | None:
        return keel.ShapeDtypeStruct((*batch, self.shape[0]), "bool") if self.masked else None

    def __str__(self) -> str:
        sizes = "×".join(map(str, self.shape))
        if len(self.shape) > 1:
            return sizes
        noun = "value" if not self.vocabulary else "token" if self.padded else "code"
        return f"{sizes} {noun}{'s' * (self.size > 1)}"


class Mismatch(Exception):
    """Becomes "LAYER needs `needs` but gets SHAPE from SOURCE. `remedy`".

    `insert` is a layer that would mend it, if put on the wire into the input at `place`.
    """

    def __init__(self, needs: str, remedy: str, *, insert: str | None = None, place: int = 0) -> None:
        super().__init__(needs)
        self.needs, self.remedy, self.insert, self.place = needs, remedy, insert, place


def need_numbers(given: Signal, place: int = 0) -> None:
    if given.vocabulary:
        raise Mismatch("vectors", "Put an Embedding between them.", insert="embedding", place=place)


def need_flat(given: Signal) -> None:
    need_numbers(given)
    if len(given.shape) > 1:
        raise Mismatch("a flat input", "Put a Flatten between them.", insert="flatten")


def need_sequence(given: Signal, place: int = 0) -> None:
    need_numbers(given, place)
    if len(given.shape) != 2:
        remedy = "Start from an embedded Tokens input, or put a Reshape between them."
        if len(given.shape) == 3:
            remedy = "Use a layer for images, or put a Reshape between them that joins the height and the width."
        raise Mismatch("a sequence (steps×features)", remedy, place=place)


def need_image(given: Signal) -> None:
    if len(given.shape) != 3:
        remedy = "Start from an Image input, or put a Reshape between them."
        if len(given.shape) == 2:
            remedy = "Use the 1D layer, or put a Reshape between them."
        raise Mismatch("an image (height×width×channels)", remedy)


def need_divisor(given: Signal, divisor: int, what: str) -> None:
    if given.features % divisor:
        below = next(number for number in range(divisor, 0, -1) if given.features % number == 0)
        raise Mismatch(
            f"features that divide among its {divisor} {what}",
            f"Choose a number of {what} that divides {given.features}, such as {below}.",
        )


def fitting(module: nn.Module, given: Signal) -> nn.Module:
    """The module, if its window fits. The module itself is asked, so that no formula is kept here."""
    try:
        keel.eval_shape(lambda part, x: part(x), module, given.spec())
    except ValueError:
        remedy = 'Use a smaller window or "same" padding, or shrink the input less before it.'
        raise Mismatch("an input at least as large as its window", remedy) from None
    return module
