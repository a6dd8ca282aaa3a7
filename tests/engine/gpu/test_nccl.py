"""keel's binding of NCCL, and the stand-in for it, against the real library and its header. Neither needs a GPU."""

import ctypes
import subprocess
from pathlib import Path

import pytest

from keel._cuda import nccl
from tests.engine.gpu import fake_nccl

_ABSENT = "It needs NCCL, which the extras cuda12 and cuda13 install; or NCCL_HOME."


@pytest.fixture
def pathfinder():
    found = pytest.importorskip("cuda.pathfinder")
    if not hasattr(found, "find_nvidia_header_directory"):
        pytest.skip("The stand-ins have taken the libraries' places for this whole run.")
    return found


def fault_in(source, folder, *options):
    """What the compiler has against it. Of CUDA's headers, NCCL's needs only three names."""
    (folder / "cuda_runtime.h").write_text("#include <stddef.h>\ntypedef void *cudaStream_t, *cudaEvent_t;")
    (folder / "cuda_fp16.h").touch()
    command = ["gcc", "-fsyntax-only", f"-I{folder}", *options, "-"]
    return subprocess.run(command, input=source, text=True, capture_output=True, check=False).stderr


# For each function, the compiler spells out how its result and its parameters are passed.
PASSING = """
#include <type_traits>
template <class T> constexpr long passed() {
  return std::is_pointer_v<T> ? -1 : (std::is_class_v<T> ? -1 : 1) * long(sizeof(T));
}
template <long...> struct Ways;
template <class R, class... A> Ways<passed<R>(), passed<A>()...>* ways(R (*)(A...));
"""


def passed(type):
    if issubclass(type, ctypes._Pointer | ctypes.c_void_p | ctypes.c_char_p):
        return -1
    return -ctypes.sizeof(type) if issubclass(type, ctypes.Structure) else ctypes.sizeof(type)


def prototypes():
    return PASSING + "\n".join(
        f"static_assert(std::is_same_v<decltype(ways({name})), Ways<{', '.join(str(passed(x)) for x in types)}>*>);"
        for name, types in nccl.PROTOTYPES.items()
    )


def test_the_constants_and_prototypes_are_those_of_nccls_header(pathfinder, tmp_path):
    if (headers := pathfinder.find_nvidia_header_directory("nccl")) is None:
        pytest.skip(_ABSENT)
    constants = {f"nccl{name.capitalize()}": x for name, x in (nccl.DATA_TYPES | nccl.OPERATIONS).items()} | {
        "NCCL_UNIQUE_ID_BYTES": nccl.ID_BYTES,
        "ncclInProgress": nccl._IN_PROGRESS,
        "ncclInvalidUsage": fake_nccl.INVALID_USAGE,
        "ncclRemoteError": fake_nccl.REMOTE_ERROR,
    }
    source = "\n".join(["#include <nccl.h>", *(f"static_assert({a} == {b});" for a, b in constants.items())])
    options = f"-I{headers}", "-std=c++17", "-x", "c++"
    assert not fault_in(source + prototypes(), tmp_path, *options)
    assert "static assertion failed" in fault_in(source + prototypes().replace("-128", "-1"), tmp_path, *options)
    # A definition that disagrees with a header's declaration is an error.
    stand_in = Path(fake_nccl.__file__).with_suffix(".c").read_text()
    assert not fault_in(f"#include <nccl.h>\n#define WITH_HEADERS\n{stand_in}", tmp_path, f"-I{headers}", "-x", "c")


def test_the_real_library_loads_and_its_refusal_comes_with_its_reason(pathfinder):
    try:
        library = nccl.load()
    except nccl.Unavailable:
        pytest.skip(_ABSENT)
    assert library.version().startswith("2.")
    with pytest.raises(RuntimeError, match=r"ncclCommGetAsyncError failed: invalid argument.*comm argument is NULL"):
        nccl.Communicator(library, 0).fault()
