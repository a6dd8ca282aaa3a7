"""Element-wise primitives as functions."""

# ruff: noqa: F403
from keel.lax._elementwise._arithmetic import *
from keel.lax._elementwise._bits import *
from keel.lax._elementwise._selection import *
from keel.lax._elementwise._transcendental import *
