"""Running a primitive at once, in a process that has several devices."""

from collections.abc import Hashable, Sequence

from keel._core import devices
from keel._core.array import Array, HostArray
from keel._core.places import Place, memory_on, moved, place_of
from keel._core.primitive import Params, Primitive, evaluate_checked, host_data, result_types
from keel._core.types import ArrayType
from keel._primitives.nested import EAGER_ROUTINES, alone
from keel._primitives.transfer import transfer_p
from keel._transforms.routines import Routine

MADE_ON_THE_HOST = 1 << 16
"""Up to this many elements, what depends on the host's scalars alone is cheaper to upload than to compile."""

MAX_ROUTINES = 2048


def is_host_scalar(array: Array) -> bool:
    return type(array) is HostArray and not array.type.shape


def _through_the_host(
    primitive: Primitive, operands: Sequence[Array], params: Params, types: Sequence[ArrayType], place: Place
) -> list[Array]:
    results = evaluate_checked(primitive, list(map(host_data, operands)), params, types)
    return [moved(array, place) for array in map(HostArray, results, types)]


def _typed(array: Array, type: ArrayType) -> Array:
    result = array.__copy__()
    result.type = type
    return result


def _routine(primitive: Primitive, types: Sequence[ArrayType], params: Params) -> Routine:
    key: Hashable = (primitive, *types, *params.items())
    routine: Routine | None = EAGER_ROUTINES.get(key)
    if routine is None:
        EAGER_ROUTINES.put(key, routine := Routine(alone(primitive, types, params)), MAX_ROUTINES)
    return routine


def process(primitive: Primitive, operands: Sequence[Array], params: Params) -> list[Array]:
    if primitive is transfer_p:
        target = params["device"]
        return [moved(operands[0], Place(target or devices.default(), target is not None))]
    if primitive.across_devices is not None:
        return primitive.listed(primitive.across_devices(*operands, **params))
    place = place_of(operands, params.get("name", primitive))
    given = [operand.type for operand in operands]
    types = result_types(primitive, given, params)
    if place.device.is_cpu:
        return _through_the_host(primitive, operands, params, types, place)
    if primitive.on_gpu is not None:
        results = devices.with_default(place.device, primitive.on_gpu, *operands, **params)
        # A rule may give back an operand, whose type is weak where the result's is not.
        return [_typed(moved(x, place), type) for x, type in zip(primitive.listed(results), types, strict=True)]
    if primitive.gpu_kernel is not None:
        memories = [memory_on(operand, place.device) for operand in operands]
        return place.arrays(primitive.gpu_kernel(place.device.gpu, memories, given, params), types)
    is_small = all(map(is_host_scalar, operands)) and all(type.size <= MADE_ON_THE_HOST for type in types)
    if is_small or primitive.runs_on_host(given, params):
        return _through_the_host(primitive, operands, params, types, place)
    return place.arrays(_routine(primitive, given, params).run(operands, place.device), types)
