"""From LLVM IR to object files, on several threads if there is much of it.

The IR arrives vectorised and hoisted, so LLVM's optimiser is skipped: only its code generator runs.
"""

import ctypes
import os
import re
import threading
from collections import defaultdict
from typing import Any

import llvmlite.binding as llvm
from llvmlite.binding import ffi

lock = threading.RLock()
"""Held while LLVM is at work, since a child must not inherit it in the middle of another thread's call."""
os.register_at_fork(before=lock.acquire, after_in_parent=lock.release, after_in_child=lock.release)

CHARACTERS_PER_PART = 10_000
"""Less IR than this is not worth a thread and an object file."""

MOST_PARTS = 8

_FUNCTION = re.compile(r"^define (?:internal )?(.*) \{\n(?:(?!\}$).*\n)*\}$", re.MULTILINE)
_VARIABLE = re.compile(r"^@(?!\S+ = (?:private|internal) (?:unnamed_addr )?constant )", re.MULTILINE)

_Target = tuple[str, str, str]
"""A triple, a CPU and its features."""

_machines: defaultdict[tuple[_Target, int], list[Any]] = defaultdict(list)


def split(text: str, threads: int) -> list[str]:
    """Modules of about one size that, linked together, equal this one. Each declares what the others define."""
    count = min(threads, MOST_PARTS, len(text) // CHARACTERS_PER_PART)
    if count < 2 or _VARIABLE.search(text):
        return [text]
    functions, shared = list(_FUNCTION.finditer(text)), _FUNCTION.sub("", text)
    if len(functions) < 2 or "\ndefine " in f"\n{shared}":
        return [text]
    parts: list[list[str]] = [[] for _ in functions[:count]]
    sizes = [0] * len(parts)
    for function in sorted(functions, key=lambda function: -len(function[0])):
        chosen = sizes.index(min(sizes))
        sizes[chosen] += len(function[0])
        # Neither internal nor hidden: the parts may be loaded further apart than a direct reference reaches.
        for n, part in enumerate(parts):
            part.append(
                f"define {text[function.start(1) : function.end()]}" if n == chosen else f"declare {function[1]}"
            )
    return ["\n".join([*part, shared]) for part in parts]


def _emit(machine: Any, module: Any) -> bytes:
    """`machine.emit_object(module)` without llvmlite's lock, which threads that share no context have no need of."""
    with ffi.OutputString() as error:
        buffer = ffi.lib.LLVMPY_TargetMachineEmitToMemory._cfn(machine, module, 1, error)
        if not buffer:
            raise RuntimeError(str(error))
    try:
        return ctypes.string_at(ffi.lib.LLVMPY_GetBufferStart(buffer), ffi.lib.LLVMPY_GetBufferSize(buffer))
    finally:
        ffi.lib.LLVMPY_DisposeMemoryBuffer(buffer)


def _compile(text: str, target: _Target, level: int) -> bytes:
    triple, cpu, features = target
    try:
        machine = _machines[target, level].pop()
    except IndexError:
        # Position-independent code reaches libraries through a table, however far away they were loaded.
        machine = llvm.Target.from_triple(triple).create_target_machine(
            cpu=cpu, features=features, opt=level, reloc="pic", codemodel="small"
        )
    with llvm.create_context() as context, llvm.parse_assembly(text, context) as parsed:
        parsed.triple, parsed.data_layout = triple, str(machine.target_data)
        parsed.verify()
        code = _emit(machine, parsed)
    _machines[target, level].append(machine)
    return code


def object_files(text: str, target: _Target, level: int = 2, threads: int = 1) -> list[bytes]:
    """At `level` 0 the code is several times quicker to make, and slower to run."""
    parts = split(text, threads)
    outcomes: list[bytes | Exception | None] = [None] * len(parts)

    def work(n: int) -> None:
        try:
            outcomes[n] = _compile(parts[n], target, level)
        except Exception as error:
            outcomes[n] = error

    with lock:
        helpers = []
        for n in range(1, len(parts)):
            helper = threading.Thread(target=work, args=(n,), name="keel compiler")
            try:
                helper.start()
            except RuntimeError:  # The process may have no more threads, or is ending.
                work(n)
            else:
                helpers.append(helper)
        work(0)
        for helper in helpers:
            helper.join()
    for outcome in outcomes:
        if isinstance(outcome, Exception):
            raise outcome
    return [outcome for outcome in outcomes if isinstance(outcome, bytes)]
