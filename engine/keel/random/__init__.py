"""Random numbers from explicit keys, under the names of `jax.random`.

A key is never used up: the same key always gives the same numbers. Use `split` or `fold_in` to get new ones.

The same key gives JAX's numbers, to rounding. The exceptions draw by rejection, and share only their distribution with
JAX's: `gamma`, `poisson`, `binomial` and what is built on them.
"""

from keel._transforms.replay import replay_all as _replay_all
from keel.random._choices import *
from keel.random._counts import *
from keel.random._gamma import *
from keel.random._keys import *
from keel.random._normal import *
from keel.random._quantiles import *
from keel.random._uniform import *

__all__ = [name for name in dir() if not name.startswith("_")]

_replay_all(globals(), __all__)
