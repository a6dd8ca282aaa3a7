"""Writing the text of one LLVM function: values, vectors and loops."""

import struct
from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

from keel._core import dtypes
from keel._core.dtypes import INT64, DType


def element_type(dtype: DType) -> str:
    if dtypes.kind(dtype) == "f" and dtype not in dtypes.HALVES:
        return "float" if dtype.itemsize == 4 else "double"
    return "i1" if dtypes.kind(dtype) == "b" else f"i{dtype.itemsize * 8}"


def vector_type(dtype: DType, lanes: int) -> str:
    return element_type(dtype) if lanes == 1 else f"<{lanes} x {element_type(dtype)}>"


class Value(NamedTuple):
    """A register or a constant. With one lane it is a scalar."""

    ref: str
    dtype: DType
    lanes: int = 1

    @property
    def kind(self) -> str:
        return dtypes.kind(self.dtype)

    @property
    def type(self) -> str:
        return vector_type(self.dtype, self.lanes)

    def __str__(self) -> str:
        return f"{self.type} {self.ref}"


def constant(value: float, dtype: DType, lanes: int = 1) -> Value:
    if dtype in dtypes.HALVES:
        text = str(dtype.type(value).view(dtypes.UINT16))
    elif dtypes.kind(dtype) == "f":
        text = f"0x{struct.pack('>d', float(dtype.type(value))).hex()}"
    else:
        text = str(int(value)) if dtypes.kind(dtype) != "b" else "true" if value else "false"
    return Value(text if lanes == 1 else f"splat ({element_type(dtype)} {text})", dtype, lanes)


class Builder:
    def __init__(self, declarations: dict[str, str]) -> None:
        self.lines = ["entry:"]
        self._declarations = declarations
        self._block = "entry"
        self._count = 0
        # The instructions that dominate this point, by their text. A repeat gets the earlier result.
        self._known: dict[str, str] = {}

    def _name(self) -> str:
        self._count += 1
        return f"v{self._count}"

    def assign(self, instruction: str, *, reuse: bool = True) -> str:
        if not reuse or instruction not in self._known:
            self._known[instruction] = f"%{self._name()}"
            self.lines.append(f"{self._known[instruction]} = {instruction}")
        return self._known[instruction]

    def like(self, model: Value, instruction: str, dtype: DType | None = None) -> Value:
        """The result of an instruction that has the lanes of `model`, and its dtype unless another is given."""
        return Value(self.assign(instruction), model.dtype if dtype is None else dtype, model.lanes)

    def binary(self, opcode: str, x: Value, y: Value, dtype: DType | None = None) -> Value:
        return self.like(x, f"{opcode} {x}, {y.ref}", dtype)

    def cast(self, opcode: str, x: Value, dtype: DType) -> Value:
        return self.like(x, f"{opcode} {x} to {vector_type(dtype, x.lanes)}", dtype)

    def select(self, condition: Value, x: Value, y: Value) -> Value:
        return self.like(x, f"select {condition}, {x}, {y}")

    def call(self, function: str, result: str, arguments: Sequence[Value | str]) -> str:
        """The text of a call, after declaring its function. An argument that is text is a pointer."""
        types = ", ".join("ptr" if isinstance(argument, str) else argument.type for argument in arguments)
        self._declarations[function] = f"declare {result} @{function}({types}) nounwind"
        listed = ", ".join(f"ptr {argument}" if isinstance(argument, str) else str(argument) for argument in arguments)
        return f"call {result} @{function}({listed})"

    def splat(self, x: Value, lanes: int) -> Value:
        if x.lanes == lanes:
            return x
        if not x.ref.startswith("%"):
            return Value(f"splat ({x})", x.dtype, lanes)
        wide = vector_type(x.dtype, lanes)
        first = self.assign(f"insertelement {wide} poison, {x}, i32 0")
        spread = self.assign(f"shufflevector {wide} {first}, {wide} poison, <{lanes} x i32> zeroinitializer")
        return Value(spread, x.dtype, lanes)

    def shuffle(self, x: Value, y: Value, picks: Sequence[int]) -> Value:
        """Lanes chosen from those of `x` followed by those of `y`."""
        if len(picks) == 1:
            return self.lane(x, picks[0])
        mask = ", ".join(f"i32 {pick}" for pick in picks)
        return Value(self.assign(f"shufflevector {x}, {y}, <{len(picks)} x i32> <{mask}>"), x.dtype, len(picks))

    def lane(self, x: Value, lane: int) -> Value:
        return x if x.lanes == 1 else Value(self.assign(f"extractelement {x}, i32 {lane}"), x.dtype)

    def pack(self, scalars: Iterable[Value]) -> Value:
        items = list(scalars)
        if len(items) == 1:
            return items[0]
        packed = Value("poison", items[0].dtype, len(items))
        for lane, item in enumerate(items):
            packed = self.like(packed, f"insertelement {packed}, {item}, i32 {lane}")
        return packed

    def loop(
        self, stop: int, step: int, carry: Value | None, body: Callable[[Value, Value | None], Value | None]
    ) -> Value | None:
        """Run `body(i, carry) → carry` for i in range(0, stop, step), where stop is a positive multiple of step."""
        if stop == step:
            return body(constant(0, INT64), carry)
        before, head, after = self._block, self._name(), self._name()
        counter = Value(f"%{self._name()}", INT64)
        carried = None if carry is None else carry._replace(ref=f"%{self._name()}")
        self.lines += [f"br label %{head}", f"{head}:"]
        phis, self._block, outside = len(self.lines), head, self._known.copy()
        result = body(counter, carried)
        following = self.assign(f"add nuw nsw {counter}, {step}")
        again = self.assign(f"icmp ne i64 {following}, {stop}")
        self.lines += [f"br i1 {again}, label %{head}, label %{after}", f"{after}:"]
        self.lines.insert(phis, f"{counter.ref} = phi i64 [0, %{before}], [{following}, %{self._block}]")
        if carry and carried and result:
            incoming = f"[{carry.ref}, %{before}], [{result.ref}, %{self._block}]"
            self.lines.insert(phis, f"{carried.ref} = phi {carry.type} {incoming}")
        self._block, self._known = after, outside
        return result
