"""Training: `fit` with its callbacks and checkpoints, `evaluate` and `predict`."""

from keel.train._callbacks import Callback, EarlyStopping, TimeLimit
from keel.train._checkpoints import Checkpoints
from keel.train._compression import Float16, OneBit, TopK
from keel.train._data_parallel import DataParallel
from keel.train._fit import fit
from keel.train._inference import evaluate, predict
from keel.train._loop import DivergedError
from keel.train._parameter_server import ParameterServer
from keel.train._precision import LossScale
from keel.train._progress import ProgressBar
from keel.train._run import Run
from keel.train._saving import CheckpointError, load, save
from keel.train._tensorboard import TensorBoard

__all__ = [
    "Callback", "CheckpointError", "Checkpoints", "DataParallel", "DivergedError", "EarlyStopping", "Float16",
    "LossScale", "OneBit", "ParameterServer", "ProgressBar", "Run", "TensorBoard", "TimeLimit", "TopK", "evaluate",
    "fit", "load", "predict", "save",
]  # fmt: skip
