import base64
import io

import numpy as np
import polars as pl
import pytest
from PIL import Image, ImageOps

from modelyard.bundle import Bundle
from modelyard.bundle.preprocessing import BlockEncoder, CategoryEncoder, Preprocessing
from modelyard.media import cells
from modelyard.tables import TableError, from_rows
from modelyard_training.components.data._augmenting import augmenter
from modelyard_training.graph.builder import Builder
from modelyard_training.graph.params import Fault
from modelyard_training.graph.rows import Rows
from modelyard_training.graph.thumbnails import thumbnails
from tests.support.images import encoded, npz, picture, png_claiming
from tests.training.components.data.steps import do, emptied, image_table
from tests.training.graph.harness import analyse_graph, chain, run_graph

FILES = {
    f"{name}/{n}.png": encoded(picture(n, (20 + n, 30)).point(lambda value, lift=lift: value // 2 + lift))
    for name, lift in (("dark", 0), ("light", 127))
    for n in range(15)
}


@pytest.fixture(scope="module")
def table(tmp_path_factory):
    return image_table(tmp_path_factory.mktemp("images"), FILES)


@pytest.fixture(scope="module")
def trained(table, tmp_path_factory):
    p = Builder()
    train, test = p.split(p.dataset(dataset="data"), method="stratified", column="label")
    varied = p.augment_images(p.resize_images(train, height=8, width=6))
    network = p.network(p.prepare(varied, target="label"), architecture=chain(("dense", {"units": 4})))
    p.evaluate(p.train(network, model_name="m", epochs=5), test)
    return run_graph(p, tmp_path_factory.mktemp("run"), data=table)


def pixels(rows, name="image"):
    return rows.values(name).to_numpy().reshape(-1, *rows.blocks[name].shape)


def test_images_are_a_table_that_holds_no_pixels(table):
    assert [(c.name, c.type) for c in table.columns] == [("image", "image"), ("label", "category"), ("path", "id")]
    assert sorted(table.frame.select("path", "label").rows()) == sorted((path, path.split("/")[0]) for path in FILES)
    assert table.frame["image"].str.len_bytes().max() < 100


@pytest.mark.parametrize(("fit", "pillow"), [("crop", ImageOps.fit), ("pad", ImageOps.pad), ("stretch", None)])
@pytest.mark.parametrize(("channels", "mode"), [(1, "L"), (3, "RGB")])
def test_resized_images_are_pillows(table, fit, pillow, channels, mode):
    out = do("resize_images", Rows.of(table), height=10, width=12, channels=channels, fit=fit).out
    for path, got in zip(table.frame["path"], pixels(out), strict=True):
        image = Image.open(io.BytesIO(FILES[path])).convert(mode)
        expected = (pillow or Image.Image.resize)(image, (12, 10), Image.Resampling.BILINEAR)
        np.testing.assert_allclose(got.squeeze(), np.asarray(expected), atol=1)


def test_an_array_of_images_keeps_its_pixels_and_its_splits(tmp_path):
    x = np.random.default_rng(0).integers(0, 256, (12, 9, 9), np.uint8)
    y = np.arange(12) % 2
    arrays = npz(x_train=x[:8], y_train=y[:8], x_test=x[8:], y_test=y[8:])
    rows = Rows.of(image_table(tmp_path, {"digits.npz": arrays}))
    out = do("resize_images", rows.take(rows.values("split") == "train"), height=9, width=9, channels=1).out
    np.testing.assert_array_equal(pixels(out)[..., 0], x[:8])
    assert out.values("label").to_list() == [str(label) for label in y[:8]]


def test_no_images_at_all_can_be_resized(table):
    assert do("resize_images", emptied(Rows.of(table))).out.rows == 0


def test_images_that_would_not_fit_in_memory_are_refused_before_any_is_decoded(table, monkeypatch):
    monkeypatch.setenv("MODELYARD_MEMORY_MB", "100")
    monkeypatch.setattr(cells, "pixels", None)
    with pytest.raises(Fault, match=r"30 images of 1024×1024×3 would take 450 MB of memory.*Choose a smaller size"):
        do("resize_images", Rows.of(table), height=1024, width=1024)


def test_the_canvas_says_which_image_step_is_lacking(table):
    p = Builder()
    images = p.dataset(dataset="data")
    p.prepare(images, target="label")
    p.augment_images(images)
    p.resize_images(images, column="label")
    said = {problem.node: problem.message for problem in analyse_graph(p, data=table).problems}
    assert "Resize images" in said["prepare"] and "Resize images" in said["augment_images"]
    assert said["resize_images"] == '"label" is not a column of images. Pick "image".'


def test_a_bundle_takes_files_and_needs_no_dataset(trained, table, monkeypatch):
    expected = trained.bundle.predict(table.frame).drop("prediction").to_numpy()
    assert np.ptp(expected[:, 0]) > 0.01
    monkeypatch.setattr(cells, "_shelf", cells._Shelf())
    bundle = Bundle.load(trained.outputs / trained.results.models[0].file)
    bundle.verify()
    assert [(field.name, field.type, field.example) for field in bundle.manifest.inputs] == [("image", "image", None)]
    files = [FILES[path] for path in table.frame["path"]]
    texts = [base64.b64encode(file).decode() for file in files]
    for frame in (
        pl.DataFrame({"image": files}),
        from_rows([{"image": text} for text in texts], bundle.manifest.inputs),
        pl.DataFrame({"image": [f"data:image/png;base64,{text}" for text in texts]}),
        pl.DataFrame({"image": [base64.encodebytes(file).decode() for file in files]}),
    ):
        np.testing.assert_array_equal(bundle.predict(frame).drop("prediction").to_numpy(), expected)


@pytest.mark.parametrize(
    ("value", "said"),
    [
        ("photos/cat.jpg", "It is not base64"),
        (b"hello", "It is not an image"),
        (FILES["dark/0.png"][:200], "The file is truncated"),
        (png_claiming(20_000, 20_000), "more than 200 megapixels"),
        ("sha256:" + "0" * 64, "names a dataset's image, which is not here"),
        (7, "needs an image file in base64"),
    ],
    ids=range(6),
)
def test_a_bad_image_is_refused_with_its_row(trained, value, said):
    bundle = trained.bundle
    with pytest.raises(TableError, match=f"Row 2: .*{said}"):
        bundle.predict(from_rows([{"image": FILES["dark/0.png"]}, {"image": value}], bundle.manifest.inputs))


def test_thumbnails_show_raw_and_resized_images(table):
    raw = Rows.of(table).take(np.array([0]))
    original = Image.open(io.BytesIO(FILES[raw.values("path")[0]]))
    resized = do("resize_images", raw, height=8, width=6).out
    for rows, expected in ((raw, np.asarray(original)), (resized, pixels(resized)[0])):
        (url,) = thumbnails(rows, "image")
        np.testing.assert_array_equal(Image.open(io.BytesIO(base64.b64decode(url.partition(",")[2]))), expected)


def test_augmentation_changes_only_the_images_and_differs_by_epoch(table):
    resized = do("resize_images", Rows.of(table), height=8, width=6).out
    encoders = [
        CategoryEncoder(column="label", categories=["dark", "light"]),
        BlockEncoder(column="image", block=resized.blocks["image"]),
    ]
    preprocessing = Preprocessing(encoders=encoders)
    assert augmenter(resized, preprocessing) is None
    rows = do("augment_images", resized, shift=0).out
    x = preprocessing.encode({name: rows.values(name) for name in ("label", "image")})
    np.testing.assert_array_equal(pixels(rows), pixels(resized))

    def mirrored(seed):
        varied = augmenter(rows, preprocessing)(x, np.random.default_rng(seed))
        np.testing.assert_array_equal(varied[:, :2], x[:, :2])
        got = np.rint(varied[:, 2:] * 255).reshape(-1, 8, 6, 3)
        mirrors = np.array([ImageOps.mirror(Image.fromarray(image)) for image in pixels(rows)])
        is_mirror = (got == mirrors).all(axis=(1, 2, 3))
        np.testing.assert_array_equal(got[~is_mirror], pixels(rows)[~is_mirror])
        return is_mirror.tolist()

    assert mirrored(0) == mirrored(0) != mirrored(1)
    assert 5 < sum(mirrored(0)) < 25


@pytest.mark.parametrize("change", ["shift", "crop", "rotation", "brightness", "contrast", "cutout", "flip_vertical"])
def test_each_augmentation_varies_images_within_their_range(table, change):
    resized = do("resize_images", Rows.of(table), height=8, width=6).out
    amount = {"rotation": 30, "flip_vertical": True}.get(change, 0.5)
    rows = do("augment_images", resized, **{"flip_horizontal": False, "shift": 0, change: amount}).out
    preprocessing = Preprocessing(encoders=[BlockEncoder(column="image", block=rows.blocks["image"])])
    x = preprocessing.encode({"image": rows.values("image")})
    varied = augmenter(rows, preprocessing)(x, np.random.default_rng(0))
    assert varied.shape == x.shape and 0 <= varied.min() <= varied.max() <= 1
    assert (np.abs(varied - x).max(axis=1) > 0.01).sum() > 8
