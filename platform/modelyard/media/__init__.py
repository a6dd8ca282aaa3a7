"""Reading images and arrays as people save them, and loading them for training. Free of Django."""

from modelyard.media.image_set import ImageSet
from modelyard.media.limits import Limits, MediaError
from modelyard.media.manifest import Contents, Manifest
from modelyard.media.profiling import ImageProfile, profile
from modelyard.media.reading import Reading, read
from modelyard.media.sources import recognises

__all__ = [
    "Contents",
    "ImageProfile",
    "ImageSet",
    "Limits",
    "Manifest",
    "MediaError",
    "Reading",
    "profile",
    "read",
    "recognises",
]
