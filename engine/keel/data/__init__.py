"""Input pipelines on NumPy: seeded, resumable at any element, and in bounded memory."""

from keel.data import image
from keel.data._dataset import Dataset, from_arrays, from_generator, from_sequence
from keel.data._epoch import Epoch, Position
from keel.data._files import open_idx, open_npy, open_raw

__all__ = [
    "Dataset", "Epoch", "Position", "from_arrays", "from_generator", "from_sequence", "image", "open_idx", "open_npy",
    "open_raw",
]  # fmt: skip
