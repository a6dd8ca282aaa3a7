"""LightGBM's C interface. Its Python package takes a second to import, and longer for a call than the trees do."""

import ctypes
import weakref
from typing import Any

import numpy as np
from numpy.typing import NDArray

from modelyard.bundle.manifest import BundleError
from modelyard.bundle.openmp import lightgbm_library
from modelyard.tables.wording import quote

PREDICTION, CONTRIBUTIONS = 0, 3
_TYPES = {np.dtype(name): code for code, name in enumerate(("float32", "float64", "int32", "int64"))}
# For fewer rows than this, waking other threads costs more than it saves.
_ROWS_FOR_THREADS = 256

_ADDRESS, _INT, _LONG, _TEXT = ctypes.c_void_p, ctypes.c_int, ctypes.c_int64, ctypes.c_char_p
# The kind of prediction, the first iteration and how many, parameters, and where the length and the results go.
_REQUEST = (_INT, _INT, _INT, _TEXT, _ADDRESS, _ADDRESS)
_SIGNATURES = {
    "LGBM_BoosterLoadModelFromString": (_TEXT, _ADDRESS, _ADDRESS),
    "LGBM_BoosterFree": (_ADDRESS,),
    "LGBM_BoosterPredictForMat": (_ADDRESS, _ADDRESS, _INT, _INT, _INT, _INT, *_REQUEST),
    "LGBM_BoosterPredictForCSR": (_ADDRESS, _ADDRESS, _INT, _ADDRESS, _ADDRESS, _INT, _LONG, _LONG, _LONG, *_REQUEST),
    "LGBM_BoosterPredictForMatSingleRowFastInit": (_ADDRESS, _INT, _INT, _INT, _INT, _INT, _TEXT, _ADDRESS),
    "LGBM_BoosterPredictForMatSingleRowFast": (_ADDRESS, _ADDRESS, _ADDRESS, _ADDRESS),
    "LGBM_FastConfigFree": (_ADDRESS,),
}


class Booster:
    """`text` must be that of `Trees` which passed their check. It is safe to call from several threads."""

    def __init__(self, text: bytes, features: int, outputs: int) -> None:
        self._library = library = lightgbm_library()
        for name, arguments in _SIGNATURES.items():
            getattr(library, name).argtypes = arguments
        library.LGBM_GetLastError.restype = _TEXT
        self._features, self._outputs = features, outputs
        self._handle, self._one_row, iterations = _ADDRESS(), _ADDRESS(), _INT()
        self._check(library.LGBM_BoosterLoadModelFromString(text, ctypes.byref(iterations), ctypes.byref(self._handle)))
        weakref.finalize(self, _free, library, self._handle, self._one_row).atexit = False
        settings = PREDICTION, 0, -1, _TYPES[np.dtype("float64")], features, b"num_threads=1"
        self._check(
            library.LGBM_BoosterPredictForMatSingleRowFastInit(self._handle, *settings, ctypes.byref(self._one_row))
        )

    def predict(self, features: Any, kind: int = PREDICTION) -> NDArray[np.float64]:
        """`features` is a NumPy array or a SciPy CSR array, of 32- or 64-bit floats."""
        rows, width = features.shape
        if width != self._features:
            raise BundleError(f"The bundle's trees do not take the {width:,} features they are given.")
        library, is_dense, length = self._library, isinstance(features, np.ndarray), _LONG()
        results = np.empty((rows, self._outputs * (width + 1 if kind == CONTRIBUTIONS else 1)))
        if not rows:
            return results
        ends = ctypes.byref(length), ctypes.byref(ctypes.c_char.from_buffer(results.data))
        if is_dense and rows == 1 and kind == PREDICTION:
            row = features.astype(np.float64).tobytes()
            self._check(library.LGBM_BoosterPredictForMatSingleRowFast(self._one_row, row, *ends))
            return results
        request = kind, 0, -1, b"num_threads=0" if rows >= _ROWS_FOR_THREADS else b"num_threads=1", *ends
        if is_dense:
            values = np.ascontiguousarray(features)
            matrix = values.ctypes.data, _TYPES[values.dtype], rows, width, 1
            self._check(library.LGBM_BoosterPredictForMat(self._handle, *matrix, *request))
        else:
            starts, values = np.ascontiguousarray(features.indptr, np.int64), np.ascontiguousarray(features.data)
            columns = np.ascontiguousarray(features.indices, np.int32)
            index = starts.ctypes.data, _TYPES[starts.dtype], columns.ctypes.data
            entries = values.ctypes.data, _TYPES[values.dtype], len(starts), len(values), width
            self._check(library.LGBM_BoosterPredictForCSR(self._handle, *index, *entries, *request))
        return results

    def _check(self, status: int) -> None:
        if status:
            reason = self._library.LGBM_GetLastError().decode(errors="replace")
            raise BundleError(f"The bundle's trees are damaged: {quote(reason, 300)}.")


def _free(library: ctypes.CDLL, handle: ctypes.c_void_p, one_row: ctypes.c_void_p) -> None:
    if one_row:
        library.LGBM_FastConfigFree(one_row)
    library.LGBM_BoosterFree(handle)
