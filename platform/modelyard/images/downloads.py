"""A version's files as streams: a zip for people, and the bare contents for the SDK's cache."""

from collections.abc import Iterable, Sequence

from modelyard import tables
from modelyard.core.errors import NotFound
from modelyard.images.stored import StoredImages
from modelyard.media.labels import OWN_TABLE
from modelyard.storage import responses, zips

_BLOCK = 2**20


def as_zip(stored: StoredImages) -> responses.Blocks:
    return zips.blocks(members(stored))


def members(stored: StoredImages) -> list[zips.Member]:
    """Every file as it came, with a table of this version's labels. Uploading it gives the same labels."""
    contents = stored.contents
    named = [(f"{array.name}.npy", array.sha256) for array in contents.manifest.arrays]
    named = named or contents.index.select("path", "sha256").rows()
    for path, role, sha256 in contents.others.select("path", "role", "sha256").iter_rows():
        named.append((f"{path}.original" if role == "labels" or path.lower() == OWN_TABLE else path, sha256))
    keys = stored.keys(sha256 for _, sha256 in named)
    table = tables.write_csv(contents.index.select("path", "label", "split")) if contents.index.height else ""
    # With the mark, Excel takes it for UTF-8.
    labels = [zips.Member(OWN_TABLE, table.encode("utf-8-sig"))] if table else []
    return labels + [zips.Member(name, keys[sha256]) for name, sha256 in dict(named).items()]


def joined(stored: StoredImages, digests: Sequence[str]) -> responses.Blocks:
    """The files end to end. The index and the manifest give their sizes."""
    arrays = {array.sha256 for array in stored.manifest.arrays}
    ours = arrays or set(stored.index["sha256"].filter(stored.index["sha256"].is_in(list(digests))))
    if strange := [sha256 for sha256 in digests if sha256 not in ours]:
        raise NotFound(f"{stored.version} has no file with the digest {strange[0]}.")
    keys = stored.keys(digests)
    return _gathered(responses.stored_blocks([keys[sha256] for sha256 in digests]))


def _gathered(blocks: Iterable[bytes]) -> responses.Blocks:
    """Each block costs a change of thread, and most images are small."""
    spool = zips.Spool()
    for block in blocks:
        spool.write(block)
        if len(spool.waiting) >= _BLOCK:
            yield spool.take()
    yield spool.take()
