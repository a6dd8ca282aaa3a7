"""Decoding and loading, compared with plain Pillow."""

import io
import json

import numpy as np
import polars as pl
import pytest
from PIL import Image, ImageOps

from modelyard.media import MediaError
from tests.support.images import encoded, numbered, picture

PLAIN = {"crop": ImageOps.fit, "pad": ImageOps.pad, "stretch": Image.Image.resize}


def plainly(content, size=None, fit="crop"):
    image = ImageOps.exif_transpose(Image.open(io.BytesIO(content))).convert("RGB")
    return np.asarray(PLAIN[fit](image, size, Image.Resampling.BILINEAR) if size else image, int)


@pytest.mark.parametrize("format", ["JPEG", "PNG", "TIFF", "WEBP"])
def test_every_orientation_comes_out_upright(read, format):
    files = {f"{n}.{format}": encoded(picture(size=(320, 200)), format, orientation=n) for n in range(1, 9)}
    made = {}
    result = read(files, previews=made.__setitem__)
    assert result.index.select("width", "height").rows() == [(320, 200)] * 4 + [(200, 320)] * 4
    loaded, _ = result.images.to_numpy((24, 36), dtype="uint8")
    for content, image, sha256 in zip(files.values(), loaded, result.index["sha256"], strict=True):
        assert np.abs(image - plainly(content, (36, 24))).mean() < 2
        small = Image.open(io.BytesIO(made[sha256].thumbnail))
        assert max(small.size) == 160
        assert np.abs(np.asarray(small) - plainly(content, small.size, "stretch")).mean() < 3
        if large := made[sha256].large:
            assert np.abs(plainly(large) - plainly(content)).mean() < 3
    assert sum(bool(each.large) for each in made.values()) == {"JPEG": 0, "TIFF": 8}.get(format, 7)


@pytest.mark.parametrize("fit", PLAIN)
def test_photos_decoded_at_a_fraction_match_those_decoded_in_full(read, fit):
    sizes = [(1001, 751), (333, 900), (50, 40), (2000, 31)]
    files = {f"{n}.jpg": encoded(picture(n, size), "JPEG", progressive=n % 2) for n, size in enumerate(sizes)}
    loaded, _ = read(files).images.to_numpy(64, fit=fit)
    assert (loaded.shape, loaded.dtype) == ((4, 64, 64, 3), np.float32)
    for content, image in zip(files.values(), loaded, strict=True):
        assert np.abs(image * 255 - plainly(content, (64, 64), fit)).mean() < 2.5


def test_every_mode_becomes_the_colour_that_it_shows(read):
    def flat(mode, colour):
        return Image.new(mode, (8, 8), colour)

    palette = flat("P", 1)
    palette.putpalette([0, 0, 0, 10, 200, 30])
    cases = {
        "grey.png": (encoded(flat("L", 90)), "grey", (90, 90, 90)),
        "bits.png": (encoded(flat("1", 1)), "grey", (255, 255, 255)),
        "deep.png": (encoded(flat("I;16", 257 * 100)), "16-bit", (100, 100, 100)),
        "deep.pgm": (encoded(flat("I;16", 257 * 60), "PPM"), "16-bit", (60, 60, 60)),
        "real.tif": (encoded(flat("F", 0.2), "TIFF"), "float", (51, 51, 51)),
        "palette.gif": (encoded(palette, "GIF"), "palette", (10, 200, 30)),
        "clear.png": (encoded(palette, transparency=1), "palette", (255, 255, 255)),
        "ink.jpg": (encoded(flat("CMYK", (255, 0, 0, 0)), "JPEG"), "CMYK", (0, 255, 255)),
        "half.png": (encoded(flat("RGBA", (0, 0, 255, 128))), "RGBA", (127, 127, 255)),
        "shade.png": (encoded(flat("LA", (0, 51))), "grey+alpha", (204, 204, 204)),
        "really png.jpg": (encoded(flat("RGB", (1, 2, 3))), "RGB", (1, 2, 3)),
        "no ending": (encoded(flat("RGB", (4, 5, 6))), "RGB", (4, 5, 6)),
        "plain.bmp": (encoded(flat("RGB", (7, 8, 9)), "BMP"), "RGB", (7, 8, 9)),
    }
    result = read({name: case[0] for name, case in cases.items()}, previews=lambda *_: None)
    loaded, _ = result.images.to_numpy(dtype="uint8")
    assert len(loaded) == len(cases)
    for (path, mode), image in zip(result.index.select("path", "mode").rows(), loaded, strict=True):
        assert mode == cases[path][1], path
        np.testing.assert_allclose(image[4, 4], cases[path][2], atol=1, err_msg=path)


def test_unreadable_images_are_listed_and_the_rest_is_kept(read):
    jpeg, png = encoded(picture(size=(400, 300)), "JPEG"), encoded(picture(size=(400, 300)))
    bad = {
        "cut.jpg": (jpeg[: len(jpeg) // 2], "truncated"),
        "cut.png": (png[: len(png) // 2], "truncated"),
        "empty.png": (b"", "empty"),
        "page.jpg": (b"<html><script>alert(1)</script>", "not an image"),
        "drawing.svg": (b"<svg/>", "SVG files are not read"),
        "ghostscript.png": (encoded(picture(), "EPS"), "not an image"),
        "rare.png": (encoded(picture(), "PCX"), "not an image"),
    }
    result = read({name: case[0] for name, case in bad.items()} | {"good.jpg": jpeg, "notes.md": b"hello"})
    assert list(result.labels) == ["good.jpg"]
    assert {file.path for file in result.profile.unreadable if bad[file.path][1] in file.reason} == set(bad)
    assert result.profile.other_files.examples == ["notes.md"]
    assert "Left out 7 images" in result.profile.warnings()[0]


def test_the_profile_counts_classes_sizes_and_duplicates(read):
    one, two, wide = encoded(picture(1)), encoded(picture(2)), encoded(picture(3, (90, 10)).convert("L"), "JPEG")
    files = {"train/a/1.png": one, "train/b/1.png": one, "train/a/2.png": two, "test/a/2.png": two, "test/3.jpg": wide}
    profile = read(files).profile
    assert ([(c.name, c.count) for c in profile.classes], profile.unlabelled) == ([("a", 3), ("b", 1)], 1)
    assert [(s.name, s.count) for s in profile.sizes] == [("40 × 30", 4), ("90 × 10", 1)]
    assert [(m.name, m.count) for m in profile.modes] == [("RGB", 4), ("grey", 1)]
    assert (profile.width.most, profile.height.least, profile.bytes) == (90, 10, sum(map(len, files.values())))
    twice = profile.duplicates
    assert (twice.copies, twice.across_classes, twice.across_splits) == (2, 1, 1)


def test_a_pipeline_has_one_order_with_any_workers_and_resumes(read):
    files = numbered(*(f"{'ab'[n % 2]}/{n}.png" for n in range(11)), "loose.png")
    images = read(files).images.labelled()
    whole, labels = images.to_numpy(dtype="uint8")
    assert labels.tolist() == [0] * 6 + [1] * 5
    np.testing.assert_array_equal(whole, [plainly(files[path]) for path in images.to_polars()["path"]])

    def batches(workers):
        return images.to_keel(dtype="uint8", workers=workers).shuffle(3).batch(4).prefetch(2)

    with batches(1).epoch(2) as epoch:
        next(epoch)
        position, rest = json.loads(json.dumps(epoch.position)), list(epoch)
    resumed = list(batches(3).epoch(2, position))
    assert [len(y) for _, y in resumed] == [4, 3]
    for (x, y), (again_x, again_y) in zip(rest, resumed, strict=True):
        np.testing.assert_array_equal(x, again_x)
        assert y.tolist() == again_y.tolist() == [labels[(whole == image).all((1, 2, 3))][0] for image in x]


def test_subsets_keep_the_classes_and_mistakes_are_explained(read):
    images = read(numbered("a/1.png") | {"b/1.png": encoded(picture(size=(9, 9)).convert("L"))}).images
    pixels, labels = images.filter(pl.col("width") < 10).to_numpy(4)
    assert (pixels.shape, labels.tolist()) == ((1, 4, 4, 3), [1])
    assert images.to_numpy(4, channels=1)[0].shape == (2, 4, 4, 1)
    with pytest.raises(MediaError, match=r"different sizes.*size=224"):
        images.to_keel()
    with pytest.raises(ValueError, match="fit must be one of"):
        images.to_keel(8, fit="cover")
