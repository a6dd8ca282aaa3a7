import io
import shutil
import time

import numpy as np
import pytest
from PIL import Image
from tensorboard.compat.proto import event_pb2
from tensorboard.plugins.histogram.summary_v2 import histogram_pb
from tensorboard.plugins.scalar.summary_v2 import scalar_pb
from tensorboard.summary.writer.event_file_writer import EventFileWriter
from tensorboardX import SummaryWriter

from modelyard_training.tracking.watching.event_files import EventFiles


@pytest.fixture
def files():
    return EventFiles(since=time.time() - 1)


def scalars(files, folder):
    return [(name, e.step, value) for e in files.new_events([folder]) for name, value in e.summaries.scalars.items()]


def written(folder, *points):
    with SummaryWriter(str(folder)) as writer:
        for tag, step, value in points:
            writer.add_scalar(tag, value, step)
    return next(folder.glob("*tfevents*"))


def test_a_file_that_grows_byte_by_byte_gives_each_point_once_even_if_it_is_then_copied(files, tmp_path):
    points = [("loss", 1, 0.5), ("val/acc", 1, 0.75), ("loss", 2, float("inf"))]
    source = written(tmp_path / "source", *points)
    (watched := tmp_path / "watched").mkdir()
    found = []
    with (watched / source.name).open("wb", buffering=0) as file:
        for byte in source.read_bytes():
            file.write(bytes([byte]))
            found += scalars(files, watched)
    assert found == points
    shutil.copytree(source.parent, watched / "outputs")
    assert scalars(files, watched) == []


def test_folders_tell_equal_tags_apart(files, tmp_path):
    for folder in ("keras/train", "keras/validation", "seed-1", "seed-2"):
        written(tmp_path / folder, ("loss", 0, 1.0))
    with SummaryWriter(str(tmp_path / "torch")) as writer:
        writer.add_scalars("error", {"a": 1.0, "b": 2.0}, 0)
        writer.add_hparams({"rate": 0.1, "layers": 3, "kind": "wide"}, {"final": 0.5})
    written(tmp_path / "torch/a_b_c", ("a/b", 0, 1.0))  # Where PyTorch's own `add_scalars` puts a line.
    events = list(files.new_events([tmp_path]))
    names = {name for event in events for name in event.summaries.scalars}
    assert names == {"train/loss", "validation/loss", "loss", "seed-2/loss", "error/a", "error/b", "a/b/c", "final"}
    assert [e.summaries.params for e in events if e.summaries.params] == [
        {"rate": "0.1", "layers": "3", "kind": "wide"}
    ]


def test_histograms_and_images_are_read_in_pytorchs_form_and_tensors_in_tensorflows(files, tmp_path):
    values = np.random.default_rng(0).normal(size=20_000)
    with SummaryWriter(str(tmp_path / "a")) as writer:
        writer.add_histogram("old", values, 3)
        writer.add_image("digit", np.zeros((3, 4, 5)), 3)
    writer = EventFileWriter(str(tmp_path / "b"))
    for summary in (scalar_pb("loss", 0.25), histogram_pb("new", values)):
        writer.add_event(event_pb2.Event(summary=summary, step=3, wall_time=time.time()))
    writer.close()

    old, image, scalar, new = (event.summaries for event in files.new_events([tmp_path]))
    assert scalar.scalars == {"loss": 0.25}
    assert Image.open(io.BytesIO(image.images["digit"])).size == (5, 4)
    for edges, counts in (old.histograms["old"], new.histograms["new"]):
        assert sum(counts) == len(values)
        np.testing.assert_allclose(counts, np.histogram(values, edges)[0], atol=80)


def test_old_damaged_and_linked_files_give_nothing_false(tmp_path):
    (watched := tmp_path / "watched").mkdir()
    written(watched / "old", ("old", 0, 1.0))
    files = EventFiles(since=time.time())
    elsewhere = written(tmp_path / "elsewhere", ("private", 0, 1.0))
    (watched / "link.tfevents").symlink_to(elsewhere)
    (watched / "folder").symlink_to(elsewhere.parent)
    (watched / "noise.tfevents").write_bytes(np.random.default_rng(0).bytes(5000))
    with written(watched / "damaged", ("sound", 0, 1.0)).open("ab") as file:
        file.write(b"\xff" * 100)
    assert scalars(files, watched) == [("sound", 0, 1.0)]
