"""What the Open Inference Protocol's REST and gRPC forms share: metadata, and the choice of outputs."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from modelyard.bundle import BATCH_SIZES
from modelyard.bundle.signature import TensorSpec
from modelyard.bundle.tensors import Arrays
from modelyard.tables.wording import quote
from modelyard_serving.protocols.errors import BadInput, shown
from modelyard_serving.protocols.served import Served
from modelyard_serving.protocols.wire import DATATYPES


class Wanted(NamedTuple):
    """A requested output. With `top`, its largest values stand in for it, as in Triton's classification extension."""

    name: str
    binary: bool = False
    top: int = 0


def check_wanted(served: Served, wanted: Sequence[Wanted]) -> None:
    seen = set()
    for name, _, top in wanted:
        served.check_wanted(name)
        if name in seen:
            raise BadInput(f"Output {quote(name)} is requested twice.")
        seen.add(name)
        if type(top) is not int or top < 0:
            raise BadInput(f'Output {quote(name)} has {shown(top)} as its "classification", which is a count.')
        if top and served.signature.outputs[served.output_names.index(name)].dtype in ("bytes", "bool"):
            raise BadInput(f'Output {quote(name)} holds no numbers, so "classification" cannot rank it.')


def chosen(served: Served, wanted: Sequence[Wanted], outputs: Arrays) -> Iterator[tuple[Wanted, NDArray[Any]]]:
    for one in wanted:
        yield one, _ranked(served, outputs[one.name], one.top) if one.top else outputs[one.name]


def _ranked(served: Served, array: NDArray[Any], top: int) -> NDArray[Any]:
    """Each is "value:index", with ":label" where the output has a value for each class."""
    by_row = served.signature.batchable
    rows = array.reshape(len(array), array.size // max(len(array), 1)) if by_row else array.reshape(1, -1)
    classes = served.manifest.classes or []
    labels = [f":{label}" for label in classes] if len(classes) == rows.shape[1] else [""] * rows.shape[1]
    order = np.argsort(-rows.astype(np.float64), axis=1, kind="stable")[:, :top]
    texts = [f"{row[i]!s}:{i}{labels[i]}" for row, best in zip(rows, order.tolist(), strict=True) for i in best]
    return np.array(texts, object).reshape(order.shape if by_row else -1)


def metadata(served: Served) -> dict[str, Any]:
    def described(specs: Sequence[TensorSpec]) -> list[dict[str, object]]:
        return [{"name": spec.name, "datatype": DATATYPES[spec.dtype], "shape": list(spec.shape)} for spec in specs]

    return {
        "name": served.endpoint,
        "versions": [str(served.version)],
        "platform": _platform(served),
        "inputs": described(served.signature.inputs),
        "outputs": described(served.signature.outputs),
    }


def config(served: Served) -> dict[str, Any]:
    """Triton's model configuration. With a `max_batch_size`, its `dims` leave out the rows."""
    signature = served.signature
    batched = signature.batchable and all(len(spec.shape) > 1 for spec in signature.inputs)

    def described(specs: Sequence[TensorSpec]) -> list[dict[str, object]]:
        types = ["STRING" if spec.dtype == "bytes" else DATATYPES[spec.dtype] for spec in specs]
        return [
            {"name": spec.name, "data_type": f"TYPE_{kind}", "dims": list(spec.shape[batched:])}
            for spec, kind in zip(specs, types, strict=True)
        ]

    return {
        "name": served.endpoint,
        "platform": _platform(served),
        "backend": served.manifest.runtime,
        "max_batch_size": BATCH_SIZES[-1] if batched else 0,
        "input": described(signature.inputs),
        "output": described(signature.outputs),
    }


def _platform(served: Served) -> str:
    return f"modelyard_{served.manifest.runtime}"
