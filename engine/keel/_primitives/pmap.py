"""The primitive behind `pmap`. Each of its rules is the same call on a transformed program.

Its operands and results are whole arrays, with one slice for each of this process's devices along `in_axes` and
`out_axes`. An operand whose axis is None goes to every device. `program` computes one device's slices, and
its collectives may name the axis of `device_group`.
"""

from collections.abc import Callable, Sequence
from typing import Any, TypeAlias, TypeVar

from keel._core.array import Array, as_array, from_numpy
from keel._core.device_array import DeviceArray, delete_anywhere
from keel._core.devices import Device, device_of
from keel._core.dtypes import NDArray
from keel._core.places import Place, memory_on
from keel._core.primitive import EAGER, MappedAxis, Params, Primitive, host_data
from keel._core.program import Equation, Program, prune, without_unused_inputs
from keel._core.sharded_array import Part, ShardedArray, part_on, with_axis
from keel._core.types import ArrayType
from keel._cuda.runtime import Gpu, Memory
from keel._parallel.axes import AxisScope
from keel._parallel.launch import Group
from keel._primitives import reductions
from keel._primitives.nested import check_types
from keel._primitives.rules import BatchAxes, MaybeLinear, Tangents
from keel._transforms.batching import batch_program
from keel._transforms.forward import jvp_program
from keel._transforms.masks import Mask, kept, merge, partition, presence, present, spread
from keel._transforms.partial import PartialTrace, split_program
from keel._transforms.transpose import transpose_program

T = TypeVar("T")
InAxes: TypeAlias = tuple[int | None, ...]
OutAxes: TypeAlias = tuple[int, ...]


def _parts(array: Array, axis: int | None, devices: tuple[Device, ...]) -> Sequence[Part]:
    """What each device gets of an operand."""
    if axis is None:
        return [part_on(array, device) for device in devices]
    slices: Sequence[Array]
    before: Any = (slice(None),) * axis
    if isinstance(array, ShardedArray) and array.axis == axis:
        if array.holders == devices:
            return array.parts
        slices = [array.slice_at(n) for n in range(len(devices))]
    elif isinstance(array, DeviceArray):
        slices = [array[(*before, n)] for n in range(len(devices))]
    else:
        whole = host_data(array)
        views = [whole[(*before, n, ...)] for n in range(len(devices))]
        if devices[0].is_cpu:
            return views
        slices = list(map(from_numpy, views))
    return list(map(part_on, slices, devices))


def run_on_devices(
    operands: Sequence[Any],
    donated: tuple[int, ...] = (),
    *,
    program: Program,
    name: str | None,
    device_group: Group,
    in_axes: InAxes,
    out_axes: OutAxes,
) -> list[Array]:
    """Run now, on operands that are known to fit. Those at `donated` are used up."""
    devices = device_group.devices
    compiled = device_group.compiled(program, donated, name)
    data: list[list[Part]] = [[] for _ in devices]
    for operand, axis in zip(operands, in_axes, strict=True):
        # No name is left to a part, so that the lists alone hold what is donated.
        list(map(list.append, data, _parts(as_array(operand, copy=False), axis, devices)))
    delete_anywhere([operands[n] for n in donated])
    results = zip(*device_group.run(compiled, data), strict=True)
    return [
        ShardedArray(parts, with_axis(type, axis, len(devices)), axis, devices)
        for parts, type, axis in zip(results, compiled[0].result_types, out_axes, strict=True)
    ]


def _evaluate(*data: NDArray, **params: Any) -> list[NDArray]:
    return list(map(host_data, EAGER.run(run_on_devices, list(map(from_numpy, data)), **params)))


def _on_gpu(gpu: Gpu, memories: Sequence[Memory], types: Sequence[ArrayType], params: Params) -> list[Memory]:
    """Inside `jit`, slices go from its GPU to the others and back, and not through the host."""
    home = Place(device_of(gpu), True)
    results = EAGER.run(run_on_devices, home.arrays(memories, types), **params)
    return [memory_on(result, home.device) for result in results]


def _infer(
    *types: ArrayType, program: Program, name: str, device_group: Group, in_axes: InAxes, out_axes: OutAxes
) -> list[ArrayType]:
    count = len(device_group.devices)
    pairs = zip(program.input_types, in_axes, strict=True)
    check_types(f"{name} was traced for", [t if at is None else with_axis(t, at, count) for t, at in pairs], types)
    return [with_axis(type, at, count) for type, at in zip(program.output_types, out_axes, strict=True)]


def _derived(program: Program, rest: dict[str, Any], build: Callable[..., T], *args: Any) -> T:
    """A custom rule is traced only now, and may use the axis."""
    with AxisScope(rest["device_group"].axis_name, rest["device_group"].size):
        return program.derived(build, *args)


def _jvp(
    p: Primitive,
    primals: Sequence[Array],
    tangents: Tangents,
    *,
    program: Program,
    name: str,
    in_axes: InAxes,
    out_axes: OutAxes,
    **rest: Any,
) -> Any:
    derived, moving = _derived(program, rest, jvp_program, presence(tangents))
    in_axes, out_axes = (*in_axes, *kept(presence(tangents), in_axes)), (*out_axes, *kept(moving, out_axes))
    operands = [*primals, *present(tangents)]
    results = p.bind(*operands, program=derived, name=f"jvp({name})", in_axes=in_axes, out_axes=out_axes, **rest)
    return results[: len(moving)], spread(moving, results[len(moving) :])


def _split(
    trace: PartialTrace, operands: Sequence[Array], *, program: Program, in_axes: InAxes, out_axes: OutAxes, **rest: Any
) -> list[Array]:
    """Each residual stays on the device that computed it."""
    unknown = tuple(map(trace.owns, operands))
    split = _derived(program, rest, split_program, unknown)
    known_operands, unknown_operands = partition(unknown, operands)
    known_axes, unknown_axes = partition(unknown, in_axes)
    ready_axes, late_axes = partition(split.waiting, out_axes)
    residual_axes = (0,) * (len(split.now.outputs) - split.ready)

    now = {"program": split.now, "in_axes": tuple(known_axes), "out_axes": (*ready_axes, *residual_axes)}
    early = trace.parent.run(pmap_p.bind, *known_operands, **now, **rest)
    given = [*(operands[n] for n in split.forwarded), *early[split.ready :], *unknown_operands]
    given_axes = (*(in_axes[n] for n in split.forwarded), *residual_axes, *unknown_axes)
    later = {"program": split.later, "in_axes": given_axes, "out_axes": tuple(late_axes)}
    return merge(split.waiting, early, trace.record(pmap_p, given, later | rest))


def _transpose(
    cotangents: Tangents,
    *operands: MaybeLinear,
    program: Program,
    name: str,
    in_axes: InAxes,
    out_axes: OutAxes,
    **rest: Any,
) -> list[Array | None]:
    """What went to every device gets the sum of their cotangents."""
    linear = tuple(isinstance(operand, ArrayType) for operand in operands)
    derived, reached = _derived(program, rest, transpose_program, linear, presence(cotangents))
    arrays = [value for value in (*operands, *cotangents) if isinstance(value, Array)]
    given, wanted = (*partition(linear, in_axes)[0], *kept(presence(cotangents), out_axes)), kept(reached, in_axes)
    stacks = pmap_p.bind(
        *arrays,
        program=derived,
        name=f"transpose({name})",
        in_axes=given,
        out_axes=tuple(axis or 0 for axis in wanted),
        **rest,
    )
    pairs = zip(stacks, wanted, strict=True)
    return spread(reached, [reductions.sum_p(stack, axes=(0,)) if axis is None else stack for stack, axis in pairs])


def _apart(mapped: int | None, batch: int | None) -> tuple[int | None, int | None]:
    """From `mapped` in one example and `batch` in the whole, to `mapped` in the whole and `batch` in one slice."""
    if mapped is None or batch is None:
        return mapped, batch
    return (mapped + 1, batch) if mapped >= batch else (mapped, batch - 1)


def _together(mapped: int, batch: int | None) -> tuple[int, int | None]:
    """From `mapped` in one example and `batch` in one slice, to both in the whole."""
    if batch is None:
        return mapped, None
    return (mapped + 1, batch) if mapped > batch else (mapped, batch + 1)


def _batch(
    axis: MappedAxis,
    operands: Sequence[Array],
    axes: BatchAxes,
    *,
    program: Program,
    name: str,
    in_axes: InAxes,
    out_axes: OutAxes,
    **rest: Any,
) -> Any:
    """Each device takes its slice of every example, so no axis is moved."""
    if axis.name == rest["device_group"].axis_name:  # In the program the name means the devices.
        axis = MappedAxis(axis.size)
    inputs = list(map(_apart, in_axes, axes))
    derived, found = _derived(program, rest, batch_program, axis, tuple(batch for _, batch in inputs))
    outputs = list(map(_together, out_axes, found))
    in_axes, out_axes = tuple(mapped for mapped, _ in inputs), tuple(mapped for mapped, _ in outputs)
    results = pmap_p.bind(*operands, program=derived, name=f"vmap({name})", in_axes=in_axes, out_axes=out_axes, **rest)
    return results, [batch for _, batch in outputs]


def _trimmed(program: Program, used: Mask, effects: bool) -> tuple[Program, Mask]:
    cut = Program(program.inputs, program.equations, tuple(kept(used, program.outputs)))
    return without_unused_inputs(prune(cut, effects=effects))


def _trim(equation: Equation, used: Sequence[bool], effects: bool) -> Equation:
    """The compiler cannot see into the program, so this is how what nobody uses is dropped."""
    if all(used):
        return equation
    _, operands, params, results = equation
    program, read = params["program"].derived(_trimmed, tuple(used), effects)
    axes = {"in_axes": tuple(kept(read, params["in_axes"])), "out_axes": tuple(kept(used, params["out_axes"]))}
    return Equation(
        pmap_p, tuple(kept(read, operands)), params | axes | {"program": program}, tuple(kept(used, results))
    )


pmap_p: Primitive = Primitive(
    "pmap",
    infer=_infer,
    evaluate=_evaluate,
    across_devices=lambda *operands, **params: run_on_devices(operands, **params),
    gpu_kernel=_on_gpu,
    jvp=_jvp,
    split=_split,
    transpose=_transpose,
    batch=_batch,
    trim=_trim,
    sees_axis=True,
    multiple_results=True,
    built_in=False,  # A stored program names no device.
)
