"""The primitives as functions, under the names of `jax.lax`. They are stricter than `keel.numpy`: dtypes must agree."""

from keel._transforms.replay import replay_all as _replay_all
from keel.lax._branches import *
from keel.lax._collectives import *
from keel.lax._convolution import *
from keel.lax._cumulative import *
from keel.lax._elementwise import *
from keel.lax._gathering import *
from keel.lax._loops import *
from keel.lax._products import *
from keel.lax._reductions import *
from keel.lax._shapes import *
from keel.lax._slicing import *
from keel.lax._sorting import *
from keel.lax._windows import *

__all__ = [name for name in dir() if not name.startswith("_")]

_replay_all(globals(), __all__)
