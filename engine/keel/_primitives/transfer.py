"""Moving a traced array to another device. A compiled program runs on one device, so there it changes nothing."""

from collections.abc import Sequence
from typing import Any

from keel._core.array import Array
from keel._core.devices import Device
from keel._core.primitive import Primitive
from keel._primitives.rules import Tangents


def _jvp(p: Primitive, primals: Sequence[Array], tangents: Tangents, *, device: Device | None, **_: Any) -> Any:
    (x,), (tangent,) = primals, tangents
    assert tangent is not None
    source = x.device if x.committed else None
    return p(x, device=device), p(tangent, device=device, source=source)


transfer_p: Primitive = Primitive(
    "device_put",
    infer=lambda x, device, source=None: x,
    evaluate=lambda x, device, source=None: x,
    jvp=_jvp,
    transpose=lambda ct, x, device, source=None: [transfer_p(ct, device=source, source=device)],
    batch=lambda p, xs, at, **params: (p(*xs, **params), at[0]),
    expand=lambda x, **_: x,
    built_in=False,  # A stored program names no device.
)
"""A `device` of None is the default one, without commitment. A cotangent goes back to `source`."""
