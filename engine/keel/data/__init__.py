"""Input pipelines on NumPy: seeded, resumable at any element, and in bounded memory."""

from keel.data._dataset import Dataset, from_arrays, from_generator, from_sequence
from keel.data._epoch import Epoch, Position

__all__ = ["Dataset", "Epoch", "Position", "from_arrays", "from_generator", "from_sequence"]
