"""keel's own files, as a release wrote them. Add a folder for a new format; never rewrite an old one."""

import zipfile
from pathlib import Path

import numpy as np
import pytest
import safetensors.numpy

import keel
from keel import nn, optim, train

pytestmark = pytest.mark.parametrize("release", sorted(Path(__file__).parent.glob("keel-*")), ids=lambda p: p.name)

TOKENS = np.random.RandomState(0).randint(0, 6, (40, 5)).astype("int32")
LABELS = (TOKENS == 3).any(1).astype("int32")


def fit(checkpoints, *callbacks):
    keys = keel.random.split(keel.random.key(0), 4)
    layers = [nn.Embedding(6, 3, padding_id=0, key=keys[0]), nn.Conv1D(3, 3, 2, padding="same", key=keys[1])]
    model = nn.Sequential([*layers, nn.BatchNorm(3), nn.LSTM(3, 2, key=keys[2]), nn.Dense(2, 2, key=keys[3])])
    return keel.fit(
        model,
        (TOKENS, LABELS),
        loss=nn.losses.cross_entropy,
        optimizer=optim.adam(0.05),
        epochs=2,
        batch_size=10,
        metrics=[nn.metrics.Accuracy()],
        callbacks=[train.EarlyStopping(), *callbacks],
        checkpoints=checkpoints,
        progress=False,
    )


def test_a_released_checkpoint_resumes_to_the_model_that_the_release_exported(release, tmp_path):
    (saved,) = release.glob("step-*.safetensors")
    (tmp_path / saved.name).write_bytes(saved.read_bytes())
    run = fit(tmp_path)
    assert run.resumed_from == 6
    # A bias ahead of a BatchNorm has no gradient but rounding, which Adam scales up to whole steps. So that bias, and
    # the running mean that follows it, depend on the order of sums, and are taken from the release.
    with zipfile.ZipFile(release / "model.keel") as archive:
        released = safetensors.numpy.load(archive.read("weights.safetensors"))
    noisy = {".layers[1].bias": released["w2"], ".layers[2].mean": released["w4"]}
    model = keel.tree_util.tree_map_with_path(lambda path, x: noisy.get(keel.tree_util.keystr(path), x), run.model)
    np.testing.assert_allclose(model(TOKENS), keel.export.load(release / "model.keel")(TOKENS), atol=1e-4)
