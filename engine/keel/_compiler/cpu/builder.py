"""Writing the text of one LLVM function: values, vectors and loops."""

import contextlib
import operator
import struct
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple, TypeAlias

from keel._core import dtypes
from keel._core.dtypes import BOOL, INT64, UINT8, DType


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


Count: TypeAlias = Value | int
"""An int64 that may be known while compiling."""

_FOLDS = {"add": operator.add, "sub": operator.sub, "mul": operator.mul, "udiv": operator.floordiv}
_FOLDS |= {"eq": operator.eq, "ne": operator.ne, "slt": operator.lt}


def count(n: Count) -> Value:
    return n if isinstance(n, Value) else constant(n, INT64)


@dataclass
class Loop:
    index: Count
    carried: list[Value]
    """The body replaces these by their next values, and after the loop they are the last."""


class Builder:
    def __init__(self, declarations: dict[str, str]) -> None:
        self.lines: list[str] = []
        self._stack: list[str] = []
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

    def resized(self, x: Value, lanes: int, fill: float = 0) -> Value:
        """The first lanes of `x`, followed by `fill` if it has too few."""
        if x.lanes == lanes:
            return x
        if x.lanes == 1:
            return self.like(wide := constant(fill, x.dtype, lanes), f"insertelement {wide}, {x}, i32 0")
        return self.shuffle(x, constant(fill, x.dtype, x.lanes), [min(n, x.lanes) for n in range(lanes)])

    def integer(self, opcode: str, x: Count, y: Count) -> Count:
        if isinstance(x, int) and isinstance(y, int):
            return int(_FOLDS[opcode](x, y))
        if y == (1 if opcode in ("mul", "udiv") else 0):
            return x
        if opcode == "mul" and 0 in (x, y):
            return 0
        return y if (opcode, x) == ("add", 0) else self.binary(opcode, count(x), count(y))

    def add(self, x: Count, y: Count, scale: int = 1) -> Count:
        """x + y × scale."""
        return self.integer("add", x, self.integer("mul", y, scale))

    def compare(self, relation: str, x: Count, y: Count) -> Value:
        if isinstance(x, int) and isinstance(y, int):
            return constant(_FOLDS[relation](x, y), BOOL)
        return self.binary(f"icmp {relation}", count(x), count(y), BOOL)

    def least(self, x: Count, y: Count) -> Count:
        if isinstance(x, int) and isinstance(y, int):
            return min(x, y)
        return self.select(self.compare("slt", x, y), count(x), count(y))

    def address(self, base: str, offset: Count, dtype: DType = UINT8) -> str:
        return base if offset == 0 else self.assign(f"getelementptr {element_type(dtype)}, ptr {base}, {count(offset)}")

    def load(self, address: str, dtype: DType, lanes: int = 1, *, reuse: bool = False) -> Value:
        # NumPy does not promise even that elements are aligned.
        instruction = f"load {vector_type(dtype, lanes)}, ptr {address}, align 1"
        return Value(self.assign(instruction, reuse=reuse), dtype, lanes)

    def store(self, value: Count, address: str, manner: str = "align 1") -> None:
        self.lines.append(f"store {count(value)}, ptr {address}, {manner}")

    def copy(self, target: str, source: str, nbytes: Count) -> None:
        self.lines.append(
            self.call("llvm.memcpy.p0.p0.i64", "void", [target, source, count(nbytes), constant(0, BOOL)])
        )

    def prefetch(self, address: str, *, keep: bool = True) -> None:
        """Ask for a line, to keep in the L2 cache or to use once. Any address will do, even one outside all memory."""
        hints = [constant(hint, dtypes.INT32) for hint in (0, 2 * keep, 1)]
        self.lines.append(self.call("llvm.prefetch.p0", "void", [address, *hints]))

    def stack(self, nbytes: int) -> str:
        name = f"%{self._name()}"
        self._stack.append(f"{name} = alloca [{nbytes} x i8], align 64")
        return name

    def invoke(self, function: str, arguments: Sequence[Count | str]) -> None:
        """Call a function of the module. An argument that is text is a pointer."""
        listed = ", ".join(f"ptr {x}" if isinstance(x, str) else str(count(x)) for x in arguments)
        self.lines.append(f"call void @{function}({listed})")

    def text(self, parameters: Iterable[str]) -> str:
        """The function from its parameters on."""
        return "\n".join([f"({', '.join(parameters)}) #0 {{", "entry:", *self._stack, *self.lines, "ret void", "}"])

    @contextlib.contextmanager
    def when(self, condition: Value, carried: Sequence[Value] = ()) -> Iterator[list[Value]]:
        """Run the block only if the condition holds. It may replace the values in the list, for what follows."""
        values, outside = list(carried), self._known.copy()
        if condition.ref == "true":
            yield values
            return
        before, inside, after = self._block, self._name(), self._name()
        self.lines += [f"br {condition}, label %{inside}, label %{after}", f"{inside}:"]
        self._block = inside
        yield values
        self.lines += [f"br label %{after}", f"{after}:"]
        last, self._block, self._known = self._block, after, outside
        values[:] = [
            self.like(old, f"phi {old.type} [{old.ref}, %{before}], [{new.ref}, %{last}]")
            for old, new in zip(carried, values, strict=True)
        ]

    @contextlib.contextmanager
    def loop(self, start: Count, stop: Count, step: int = 1, carried: Sequence[Value] = ()) -> Iterator[Loop]:
        """Repeat the block for each index in range(start, stop, step), which must not be empty."""
        if isinstance(start, int) and isinstance(stop, int) and start + step >= stop:
            yield Loop(start, list(carried))
            return
        before, head, after = self._block, self._name(), self._name()
        counter, *inside = (value._replace(ref=f"%{self._name()}") for value in (count(start), *carried))
        self.lines += [f"br label %{head}", f"{head}:"]
        phis, self._block, outside = len(self.lines), head, self._known.copy()
        loop = Loop(counter, inside.copy())
        yield loop
        following = self.like(counter, f"add nuw nsw {counter}, {step}")
        self.lines += [f"br {self.compare('slt', following, stop)}, label %{head}, label %{after}", f"{after}:"]
        self.lines[phis:phis] = [
            f"{value.ref} = phi {value.type} [{first.ref}, %{before}], [{then.ref}, %{self._block}]"
            for value, first, then in zip(
                [counter, *inside], [count(start), *carried], [following, *loop.carried], strict=True
            )
        ]
        self._block, self._known = after, outside
