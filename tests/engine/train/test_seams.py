"""`fit` together with the less usual kinds of data, losses, optimisers and callbacks."""

import dataclasses
import io

import numpy as np
import pytest

import keel
from keel import nn, optim, train
from keel import numpy as knp
from keel.nn import losses, metrics
from keel.train import _saving
from tests.engine.checks import assert_same
from tests.engine.train.problem import X, Y

LINE = nn.Dense(6, 3, key=keel.random.key(0))
FEW = X[:8], Y[:8]


def fit(model=LINE, data=FEW, **options):
    defaults = {"loss": losses.cross_entropy, "optimizer": optim.sgd(0.1), "progress": False}
    return keel.fit(model, data, **defaults | options)


def given(*batches):
    return keel.data.from_sequence(batches, batched=True)


def test_weights_for_each_step_hide_the_padding():
    parts = slice(0, 1), slice(1, 4), slice(4, 6), slice(6, 8)
    sequences = keel.data.from_sequence([(X[part], Y[part], np.ones(len(Y[part]), bool)) for part in parts])
    padded = sequences.padded_batch(2, pad_value=(0, -1, False))
    scoring = {"loss": losses.cross_entropy, "metrics": [metrics.Accuracy(), metrics.F1(3)]}
    assert keel.evaluate(LINE, padded, **scoring) == pytest.approx(keel.evaluate(LINE, FEW, **scoring))
    # The mean is over twelve steps, of which eight are real.
    run = fit(data=sequences.padded_batch(4, pad_value=(0, -1, False)), optimizer=optim.sgd(0.15))
    assert_same(run.model, fit().model)
    with pytest.raises(ValueError, match="one length"):
        keel.predict(LINE, padded)


def test_weights_are_never_ignored_for_a_loss_that_takes_its_own_mean():
    with pytest.raises(ValueError, match="Leave out the mean"):
        keel.evaluate(LINE, (*FEW, np.arange(8)), loss=lambda *pair: losses.cross_entropy(*pair).mean())


def test_a_short_first_batch_does_not_magnify_later_steps():
    short = X[:1], Y[:1]
    assert_same(fit(data=given(short, FEW)).model, fit(fit(data=short).model).model)


def test_a_generator_may_yield_batches_and_targets_may_be_none():
    batches = keel.data.from_generator(lambda: [(X[:8], None)] * 3, batched=True)
    assert fit(data=batches, loss=lambda outputs, _: outputs**2).step == 3


def test_a_nan_loss_in_any_batch_ends_the_training():
    with pytest.raises(train.DivergedError, match="labels out of range"):
        fit(data=given((X[:8], Y[:8] + 3), FEW))


def test_a_batch_that_apply_if_finite_skips_leaves_no_trace():
    model, ruined = nn.Sequential([LINE, nn.BatchNorm(3)]), (X[:8] * np.nan, Y[:8])
    guarded = optim.apply_if_finite(optim.sgd(0.1), 1)
    run, plain = fit(model, given(FEW, ruined), optimizer=guarded), fit(model)
    assert_same(run.model, plain.model)
    assert run.latest() == pytest.approx(plain.latest())
    with pytest.raises(train.DivergedError):
        fit(model, given(FEW, ruined, ruined), optimizer=guarded)


def test_a_mask_of_minus_infinity_is_no_divergence():
    class Masked(nn.Module):
        dense: nn.Dense
        mask: keel.Array = nn.field(trainable=False)

        def __call__(self, x):
            return self.dense(x) + self.mask

    assert np.isfinite(fit(Masked(LINE, knp.array([0, 0, -np.inf])), (X[:8], Y[:8] % 2)).latest()["loss"])


def test_a_loss_need_not_be_hashable_and_is_read_anew_by_each_call():
    @dataclasses.dataclass
    class Scaled:
        factor: float

        def __call__(self, outputs, targets):
            return self.factor * losses.cross_entropy(outputs, targets)

    loss = Scaled(1.0)
    first = keel.evaluate(LINE, FEW, loss=loss)["loss"]
    loss.factor = 2.0
    assert keel.evaluate(LINE, FEW, loss=loss)["loss"] == pytest.approx(2 * first)


def test_evaluate_compiles_a_built_in_loss_once(caplog):
    keel.evaluate(LINE, FEW, loss=losses.cross_entropy)
    with keel.log_compiles():
        keel.evaluate(LINE, FEW, loss=losses.cross_entropy)
    assert not caplog.messages


def test_a_callback_may_change_the_weights_but_not_the_structure(tmp_path):
    class Replace(train.Callback):
        def __init__(self, model):
            self.model = model

        def on_epoch_end(self, run):
            run.model = self.model

    assert len(set(fit(epochs=2, callbacks=[Replace(LINE)]).history["loss"])) == 1
    with pytest.raises(ValueError, match="call fit again"):
        fit(callbacks=[Replace(nn.freeze(LINE))], checkpoints=tmp_path)
    assert not list(tmp_path.iterdir())


def test_a_function_is_not_a_model():
    with pytest.raises(TypeError, match=r"must be a keel\.nn\.Module"):
        keel.predict(knp.tanh, X)


def test_a_given_progress_bar_replaces_the_usual_one(capsys):
    log = io.StringIO()
    fit(callbacks=[train.ProgressBar(log)], progress=True)
    assert "Epoch 1/1" in log.getvalue() and not capsys.readouterr().err


def test_a_checkpoint_between_epochs_refuses_other_data_and_forged_progress(tmp_path):
    fit(checkpoints=tmp_path)
    for change in [{"batch_size": 4}, {"seed": 1}, {"data": (X, Y)}]:
        with pytest.raises(train.CheckpointError, match=r"from_arrays\(8 rows\).* but the data is"):
            fit(checkpoints=tmp_path, epochs=2, **change)
    (path,) = tmp_path.iterdir()
    run = fit(epochs=0)
    tree, progress = _saving.read(path, {**run._state._asdict(), "kept": {}})
    for forged in [{}, None, progress | {"history": []}, progress | {"step": "1"}, progress | {"epoch": 5}]:
        train.save(path, tree, forged)
        with pytest.raises(train.CheckpointError, match="not written by fit"):
            fit(checkpoints=tmp_path)


def test_checkpoints_that_cannot_be_kept_are_refused_before_the_first_step(tmp_path):
    (tmp_path / "file").touch()
    with pytest.raises(FileExistsError):
        fit(checkpoints=tmp_path / "file", loss=lambda *_: pytest.fail("A step was taken."))
    with pytest.raises(TypeError, match="whole number"):
        train.Checkpoints(tmp_path, keep=None)
