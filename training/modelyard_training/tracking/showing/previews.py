"""What can be shown of an artifact, judged by its first bytes and never by its name. Nothing is parsed or run."""

import codecs
import re

from modelyard.storage import files
from modelyard_training.tracking.models import Artifact
from modelyard_training.tracking.schemas.series import ArtifactPreview

_LONGEST_TEXT = 100_000
_LARGEST_IMAGE = 25_000_000
_BITMAP = re.compile(rb"\x89PNG\r\n\x1a\n|\xff\xd8\xff|GIF8[79]a|RIFF....WEBP", re.DOTALL)


def preview(artifact: Artifact) -> ArtifactPreview:
    with files.reading(artifact.key) as stored:
        start = stored.read(_LONGEST_TEXT)
    size, cut = artifact.size, artifact.size > len(start)
    if _BITMAP.match(start):
        return ArtifactPreview(kind="image" if size <= _LARGEST_IMAGE else "other", size=size)
    try:
        # The cut may fall inside a character.
        text = codecs.getincrementaldecoder("utf-8-sig")().decode(start, final=not cut)
    except UnicodeDecodeError:
        return ArtifactPreview(kind="other", size=size)
    if "\0" in text:
        return ArtifactPreview(kind="other", size=size)
    return ArtifactPreview(kind="text", size=size, text=text, cut=cut)
