"""Programs on a `Gpu` itself, below keel's arrays."""

import contextlib
import ctypes
from collections import Counter

import numpy as np

import keel
from keel._core.staging import StagingTrace
from keel._core.types import ArrayType
from tests.engine.gpu import fake_cuda


def type_of(data):
    return ArrayType(data.shape, data.dtype)


def floats(*shape, seed=0):
    return np.random.default_rng(seed).standard_normal(shape).astype("float32")


def compiled(gpu, function, *args, donated=()):
    """Arrays that the function closes over become the plan's constants."""
    with StagingTrace("a test", holds_constants=True) as trace:
        program, _ = trace.finish(keel.tree.leaves(function(*(trace.new_input(type_of(x)) for x in args))))
    return gpu.compile(program, donated)


def fetched(executable, results):
    return [memory.gpu.download(memory, type) for memory, type in zip(results, executable.result_types, strict=True)]


def computed(gpu, function, *args):
    executable = compiled(gpu, function, *args)
    return fetched(executable, executable.run([gpu.upload(np.asarray(x)) for x in args]))


def peek(memory):
    """The bytes as they are now, whatever is queued."""
    return ctypes.string_at(memory.address, memory.nbytes)


@contextlib.contextmanager
def counted():
    """What the emulated GPUs were asked to do in the block, once it has ended."""
    before, counts = fake_cuda.counts.copy(), Counter()
    yield counts
    counts.update(fake_cuda.counts - before)
