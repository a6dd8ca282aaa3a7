"""NumPy's functions on keel arrays, under the names of `jax.numpy`."""

from keel._transforms.replay import replay_all as _replay_all
from keel.numpy import _dtypes as _dtypes
from keel.numpy import _exchange, _files, _inspection
from keel.numpy import _indexing as _indexing
from keel.numpy import _updates as _updates
from keel.numpy import fft as fft
from keel.numpy import linalg as linalg
from keel.numpy._bits import *
from keel.numpy._creation import *
from keel.numpy._cumulative import *
from keel.numpy._dtypes import *
from keel.numpy._einsum import *
from keel.numpy._exchange import *
from keel.numpy._exponents import *
from keel.numpy._files import *
from keel.numpy._floats import *
from keel.numpy._functional import *
from keel.numpy._grids import *
from keel.numpy._histograms import *
from keel.numpy._indexing import *
from keel.numpy._inspection import *
from keel.numpy._joining import *
from keel.numpy._logic import *
from keel.numpy._manipulation import *
from keel.numpy._math import *
from keel.numpy._padding import *
from keel.numpy._polynomials import *
from keel.numpy._products import *
from keel.numpy._quantiles import *
from keel.numpy._rearranging import *
from keel.numpy._reductions import *
from keel.numpy._searching import *
from keel.numpy._sets import *
from keel.numpy._signals import *
from keel.numpy._sorting import *
from keel.numpy._statistics import *
from keel.numpy._triangles import *
from keel.numpy._trigonometry import *
from keel.numpy._updates import *

__all__ = [name for name in dir() if not name.startswith("_")]

_replay_all(globals(), set(__all__) - {*_exchange.__all__, *_files.__all__, *_inspection.__all__})
