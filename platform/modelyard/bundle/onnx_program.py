"""Running an ONNX model on ONNX Runtime."""

import os
import re
from collections.abc import Mapping, Sequence
from typing import Any, ClassVar, Self

import numpy as np
from pydantic import ValidationError

from modelyard.bundle.manifest import BundleError, RuntimeName
from modelyard.bundle.tensors import FREE, Arrays, DType, TensorError, TensorSpec
from modelyard.tables.wording import quote

MODEL = "model.onnx"
_CUDA = "CUDAExecutionProvider"
_DTYPES: dict[str, DType] = {
    "tensor(bool)": "bool",
    "tensor(int8)": "int8",
    "tensor(int16)": "int16",
    "tensor(int32)": "int32",
    "tensor(int64)": "int64",
    "tensor(uint8)": "uint8",
    "tensor(uint16)": "uint16",
    "tensor(uint32)": "uint32",
    "tensor(uint64)": "uint64",
    "tensor(float16)": "float16",
    "tensor(float)": "float32",
    "tensor(double)": "float64",
    "tensor(string)": "bytes",
}


class OnnxProgram:
    """`outputs` leaves out those that are no tensors of a known dtype, which `skipped` names."""

    NAME: ClassVar[RuntimeName] = "onnx"
    MEMBERS = (MODEL,)

    def __init__(self, model: bytes) -> None:
        # A tensor that is kept in another file names it under this key. Most models need not be parsed to tell.
        if b"location" in model:
            from modelyard.bundle.onnx_graph import require_self_contained

            require_self_contained(model)
        self._session = _session(model)
        self.members = {MODEL: model}
        try:
            self._describe()
        except (UnicodeDecodeError, ValidationError) as error:
            raise BundleError("The ONNX model is damaged: the name or the shape of a tensor cannot be read.") from error

    def _describe(self) -> None:
        for given in self._session.get_inputs():
            if given.type not in _DTYPES:
                raise BundleError(
                    f"The model's input {quote(given.name)} is a {given.type}, which no serving protocol carries. "
                    "Export it with inputs that are tensors of booleans, integers, text, or floats of 16 to 64 bits."
                )
        self.inputs = [_spec(given) for given in self._session.get_inputs()]
        self.outputs = [_spec(given) for given in self._session.get_outputs() if given.type in _DTYPES]
        self.skipped = [given.name for given in self._session.get_outputs() if given.type not in _DTYPES]
        self._names = [spec.name for spec in self.outputs]

    @classmethod
    def from_members(cls, members: Mapping[str, bytes]) -> Self:
        return cls(members[MODEL])

    @property
    def device(self) -> str:
        return "gpu" if _CUDA in self._session.get_providers() else "cpu"

    def warm_up(self, example: Arrays) -> None:
        self.run(example)

    def run(self, inputs: Arrays) -> Arrays:
        try:
            results = self._session.run(self._names, inputs)
        except MemoryError:
            raise
        except Exception as error:  # ONNX Runtime's exceptions share no base.
            if "llocate memory" in str(error) or "bad_alloc" in str(error):
                raise MemoryError(reason_of(error)) from error
            raise TensorError(f"The model cannot run on these inputs: {reason_of(error)}") from error
        return dict(zip(self._names, results, strict=True))


def reason_of(error: Exception) -> str:
    """ONNX Runtime's message, without its codes and the places in its own source."""
    text = re.sub(r"\[ONNXRuntimeError\] : \d+ : \w+ : ", "", str(error))
    text = re.sub(r"/\S+\.(?:cc|h|cpp):\d+ [^\n]*?\)(?: const)?(?: \[with [^\n]*?\])? ", "", text)
    return " ".join(text.split())[:500].rstrip(".") + "."


def _session(model: bytes) -> Any:
    import onnxruntime

    onnxruntime.disable_telemetry_events()
    options = onnxruntime.SessionOptions()
    options.log_severity_level = 4  # Every failure is raised as well.
    options.intra_op_num_threads = _threads()
    options.inter_op_num_threads = 1
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")
    options.add_session_config_entry("session.load_model_format", "ONNX")
    providers: list[Any] = ["CPUExecutionProvider"]
    if os.environ.get("KEEL_PLATFORMS") != "cpu" and _CUDA in onnxruntime.get_available_providers():
        onnxruntime.preload_dlls()
        # TF32 would miss the reference outputs, and a search for kernels would stall each new batch size.
        providers.insert(0, (_CUDA, {"use_tf32": "0", "cudnn_conv_algo_search": "HEURISTIC"}))
    try:
        session = onnxruntime.InferenceSession(model, options, providers=providers, enable_fallback=False)
    except MemoryError:
        raise
    except Exception as error:
        raise BundleError(
            f"ONNX Runtime {onnxruntime.__version__} cannot load the model: {reason_of(error)}"
        ) from error
    return session


def _threads() -> int:
    """Left to itself, ONNX Runtime starts a thread for each core of the machine, whatever the process was given."""
    asked = os.environ.get("OMP_NUM_THREADS", "")
    if asked.isdecimal() and int(asked):
        return int(asked)
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def _spec(given: Any) -> TensorSpec:
    shape: Sequence[object] = given.shape
    sizes = tuple(int(size) if isinstance(size, int | np.integer) and size >= 0 else FREE for size in shape)
    return TensorSpec(name=given.name, dtype=_DTYPES[given.type], shape=sizes)
