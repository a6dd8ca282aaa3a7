"""Images: a page of the gallery among 50,000 JPEGs, and loading photos against PyTorch's DataLoader.

Exits with status 1 unless every page takes under 300 ms, the loaders' pixels agree, and ours is at least as fast as
the DataLoader at its best number of workers. The DataLoader with Pillow's draft mode is reported, and has no target.
Run it from the checkout as `python -m benchmarks.images`.
"""

import argparse
import base64
import io
import os
import statistics
import sys
import tempfile
import time
import warnings
import zipfile
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

from modelyard import media
from modelyard.client import Client
from modelyard.media.examining import threads
from tests.support.site import Site

PAGE_LIMIT_MS = 300
SIDE, BATCH = 224, 32
TOKEN = "benchmark-" + "0" * 32


def photo(seed: int, size: tuple[int, int]) -> Image.Image:
    """Noise at every scale, so that it compresses about as a photograph does."""
    rng, total = np.random.default_rng(seed), np.full((size[1], size[0], 3), 128.0, np.float32)
    for scale, strength in ((128, 0.6), (32, 0.25), (8, 0.15), (2, 0.08)):
        coarse = rng.integers(0, 256, (size[1] // scale + 2, size[0] // scale + 2, 3), np.uint8)
        total += (
            np.asarray(Image.fromarray(coarse).resize(size, Image.Resampling.BILINEAR), np.float32) - 128
        ) * strength
    return Image.fromarray(total.clip(0, 255).astype(np.uint8))


def write_archive(path: Path, count: int, size: tuple[int, int]) -> None:
    """Windows of one large photo, so that no two files are the same."""
    whole = photo(0, (size[0] + 300, size[1] + count // 300 + 1))
    with zipfile.ZipFile(path, "w") as archive:
        for number in range(count):
            top, left = divmod(number, 300)
            whole.crop((left, top, left + size[0], top + size[1])).save(content := io.BytesIO(), "JPEG", quality=80)
            archive.writestr(f"photos/class {number % 10}/{number}.jpg", content.getvalue())


def forget_pages(folder: Path) -> None:
    """Has the kernel drop its copies of the stored files."""
    os.sync()
    for path in folder.rglob("*"):
        if path.is_file():
            with path.open("rb") as file:
                os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)


def gallery(folder: Path, count: int, size: tuple[int, int]) -> bool:
    write_archive(folder / "photos.zip", count, size)
    with Site(folder / "site", TOKEN) as site, Client(site.url, TOKEN) as client:
        start = time.perf_counter()
        version = client.datasets.upload(folder / "photos.zip")
        print(f"{version.rows:,} JPEGs of {size[0]} × {size[1]}, {version.size / 1e6:,.0f} MB, ", end="")
        print(f"uploaded and imported in {time.perf_counter() - start:.0f} s")
        forget_pages(site.data_dir / "files")

        def page(route: str, **query: Any) -> float:
            start = time.perf_counter()
            items = site.get(route, **query)["items"]
            thumbnails = [base64.b64decode(item["thumbnail"].partition(",")[2]) for item in items]
            elapsed = (time.perf_counter() - start) * 1000
            assert len(items) == 48 and all(max(Image.open(io.BytesIO(each)).size) == 160 for each in thumbnails)
            return elapsed

        route, offsets = f"{version.path}/images", np.linspace(48, count - 48, 15).astype(int).tolist()
        times = {"the very first": [page(route)], "others": [page(route, offset=offset) for offset in offsets]}
        times["of one class"] = [page(route, label=label, offset=48) for label in range(10)]
        times["searched"] = [page(route, search=f"{digit}.jpg", offset=96) for digit in range(10)]
        draft = f"/drafts/{site.post(f'/datasets/{version.dataset_id}/draft')['id']}"
        site.post(f"{draft}/labels", label=0, matching={"search": "7"}, seen=0)
        times["of a draft"] = [page(f"{draft}/images", offset=max(0, offset - 1000)) for offset in offsets]
    print(f"{'A page with its 48 thumbnails, ms':<36}{'median':>8}{'worst':>8}   (limit {PAGE_LIMIT_MS})")
    for name, each in times.items():
        print(f"{name:<36}{statistics.median(each):8.0f}{max(each):8.0f}")
    return all(max(each) < PAGE_LIMIT_MS for each in times.values())


class Folder:
    """What torchvision's ImageFolder does with Resize(224), CenterCrop(224) and ToTensor()."""

    def __init__(self, paths: list[Path], draft: bool) -> None:
        self.paths, self.draft = paths, draft

    def __len__(self) -> int:
        return len(self.paths)

    def __getitem__(self, index: int) -> tuple[Any, int]:
        import torch

        with Image.open(self.paths[index]) as file:
            width, height = (SIDE * side // min(file.size) for side in file.size)
            if self.draft:
                file.draft("RGB", (width, height))
            image = file.convert("RGB").resize((width, height), Image.Resampling.BILINEAR)
        left, top = round((width - SIDE) / 2), round((height - SIDE) / 2)
        pixels = torch.from_numpy(np.array(image.crop((left, top, left + SIDE, top + SIDE))))
        return pixels.permute(2, 0, 1).contiguous().to(torch.float32).div(255), 0


def loading(folder: Path, count: int, rounds: int) -> bool:
    import torch

    (folder / "photos").mkdir()
    whole, paths = photo(1, (1632 + count, 1224)), [folder / "photos" / f"{number}.jpg" for number in range(count)]
    for left, path in enumerate(paths):
        whole.crop((left, 0, left + 1632, 1224)).save(path, quality=90)
    found = media.read(folder / "photos", folder)
    images = media.ImageSet(found.contents, found.files.__getitem__)
    ours = images.to_keel(SIDE).shuffle(0).batch(BATCH).prefetch(2)

    expected = np.stack([Folder(paths, draft=False)[index][0].permute(1, 2, 0).numpy() for index in range(8)])
    error = float(np.abs(next(iter(images.to_keel(SIDE).batch(8)))[0] - expected).mean()) * 255

    def peer(draft: bool, workers: int) -> Iterable[Any]:
        options = {"shuffle": True, "num_workers": workers, "persistent_workers": workers > 0}
        return torch.utils.data.DataLoader(Folder(paths, draft), BATCH, **options)  # type: ignore[no-any-return]

    def rate(batches: Iterable[Any]) -> float:
        start = time.perf_counter()
        assert sum(len(x) for x, _ in batches) == count
        return count / (time.perf_counter() - start)

    warnings.filterwarnings("ignore", "This DataLoader will create")
    choices = sorted({0, threads(), threads() + 1, 2 * threads()})
    loaders: dict[tuple[str, int], Iterable[Any]] = {("Modelyard", threads()): ours}
    for name, draft in (("DataLoader", False), ("DataLoader, draft mode", True)):
        loaders |= {(name, workers): peer(draft, workers) for workers in choices}
    # In turns, so that a change in the machine's load falls on all. The first turn starts the workers.
    turns = [[rate(batches) for batches in loaders.values()] for _ in range(rounds + 1)][1:]
    rates = dict(zip(loaders, map(statistics.median, zip(*turns, strict=True)), strict=True))

    megabytes = statistics.mean(path.stat().st_size for path in paths) / 1e6
    print(f"{count} photos of 1632 × 1224 and {megabytes:.2f} MB, to float32 at {SIDE} px; PyTorch {torch.__version__}")
    print(f"{'At the best number of workers':<36}{'workers':>8}{'images/s':>10}{'ratio':>8}")
    best = {name: max((r, w) for (n, w), r in rates.items() if n == name) for name, _ in rates}
    for name, (speed, workers) in best.items():
        print(f"{name:<36}{workers:8}{speed:10.0f}{best['Modelyard'][0] / speed:7.2f}×")
    print(f"The pixels differ from the DataLoader's by {error:.2f} of 255 on average.")
    return error < 3 and best["Modelyard"][0] >= best["DataLoader"][0]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=["gallery", "loading"])
    parser.add_argument("--images", type=int, default=50_000, help="in the gallery")
    parser.add_argument("--size", type=int, nargs=2, default=(256, 192), help="of the gallery's images")
    parser.add_argument("--photos", type=int, default=192, help="that are loaded")
    parser.add_argument("--rounds", type=int, default=3)
    options = parser.parse_args()
    met = []
    with tempfile.TemporaryDirectory(prefix="modelyard-") as name:
        if options.only != "loading":
            met.append(gallery(Path(name), options.images, tuple(options.size)))
        if options.only != "gallery":
            met.append(loading(Path(name), options.photos, options.rounds))
    return 0 if all(met) else 1


if __name__ == "__main__":
    sys.exit(main())
