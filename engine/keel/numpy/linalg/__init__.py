"""Linear algebra, under the names of `jax.numpy.linalg`.

Functions take stacks of matrices, in the last two axes. A matrix that is singular, indefinite or not finite where that
matters gives NaN or infinity, and leaves the rest of its stack alone.
"""

from keel._transforms.replay import replay_all as _replay_all
from keel.numpy.linalg._decompositions import *
from keel.numpy.linalg._norms import *
from keel.numpy.linalg._products import *
from keel.numpy.linalg._solving import *

__all__ = [name for name in dir() if not name.startswith("_")]

_replay_all(globals(), __all__)
