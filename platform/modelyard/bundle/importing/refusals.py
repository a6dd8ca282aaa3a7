"""Files that are not imported, each with the way to make one that is. They are known by their bytes, and never run."""

import re
from collections.abc import Collection
from pathlib import Path, PurePosixPath

from modelyard.bundle.manifest import BundleError
from modelyard.tables.wording import quote

TAKEN = "Modelyard imports a bundle, a keel export, a LightGBM text model or an ONNX file, or files with a predict.py."
_OWN_CODE = " Or import it together with a predict.py that defines `load` and `predict`, and it is served as it is."
_UNSAFE = "which is never opened, because a pickle can run any code."
_TORCH = 'torch.onnx.export(model, (example,), "model.onnx", dynamic_shapes=({0: "rows"},))'
_PYTORCH = f"This is a PyTorch file: a pickle, {_UNSAFE} Export the model to ONNX with `{_TORCH}`, and import that."
_PICKLE = (
    f"This is a pickle or a joblib file, {_UNSAFE} Export the model to ONNX, and import that: for scikit-learn with "
    f"`skl2onnx.to_onnx(model, X[:1])`, for PyTorch with `{_TORCH}`. For LightGBM, save its text with "
    '`model.booster_.save_model("model.txt")`.'
)
_TENSORFLOW = (
    "This is a TensorFlow or Keras model. Convert it to ONNX with `python -m tf2onnx.convert --saved-model FOLDER "
    '--output model.onnx`, or in Keras with `model.export("model.onnx", format="onnx")`, and import that.'
)
_PADDLE = (
    "This is a Paddle model. Convert it to ONNX with `paddle2onnx --model_dir FOLDER --model_filename MODEL "
    "--params_filename PARAMS --save_file model.onnx`, and import that."
)
_WEIGHTS = (
    "This file holds weights, but not the program that uses them. Load them into the model, export that to ONNX or "
    "with `keel.export`, and import the result."
)
_XGBOOST = "This is an XGBoost model. Convert it to ONNX with `onnxmltools.convert_xgboost`, and import that."
_LIGHTGBM_JSON = (
    "This is LightGBM's JSON dump, which LightGBM itself cannot load. Save the model's text with "
    '`booster.save_model("model.txt")`, and import that.'
)
_BY_START = {
    rb"\x80\x02\x8a\x0a\x6c\xfc\x9c\x46": _PYTORCH,
    # The later protocols, the two first ones, and joblib's own compression.
    rb"\x80[\x02-\x05]|\(?c[\w.]+\n\w+\n|\([dl]p0\n|[\]}]q\x00|ZF0x|\x78[\x01\x5e\x9c\xda]|\x04\x22\x4d\x18": _PICKLE,
    rb"\x89HDF|.{4}TFL3": _TENSORFLOW,
    rb"\x93NUMPY|GGUF|.{4}\0\0\0\0\{\s*\"": _WEIGHTS,
    rb".{4}ORTM": "This is ONNX Runtime's own format. Import the .onnx file that it was made from.",
    rb"\{.{0,12}learner|binf": _XGBOOST,
    rb"\{\s*\"name\":\s*\"tree\"": _LIGHTGBM_JSON,
    rb"version https://git-lfs": "This is Git LFS's pointer to the model. Run `git lfs pull` to get the file itself.",
    rb"(?i:\s*<(!doctype html|html))": "This is a web page. Download the model's raw file, not the page about it.",
}
_BY_SUFFIX = {
    **dict.fromkeys((".pt", ".pth", ".pt2", ".ckpt"), _PYTORCH),
    **dict.fromkeys((".pkl", ".pickle", ".joblib", ".sav"), _PICKLE),
    **dict.fromkeys((".h5", ".keras", ".tflite", ".pb"), _TENSORFLOW),
    **dict.fromkeys((".pdmodel", ".pdparams", ".pdiparams"), _PADDLE),
    **dict.fromkeys((".safetensors", ".npy", ".npz"), _WEIGHTS),
}


def by_content(start: bytes, name: str) -> BundleError | None:
    advice = next((text for pattern, text in _BY_START.items() if re.match(pattern, start, re.DOTALL)), None)
    if advice is _PICKLE and _BY_SUFFIX.get(_suffix(name)) in (_PYTORCH, _PADDLE):
        advice = _BY_SUFFIX[_suffix(name)]
    return _refusal(advice)


def by_names(names: Collection[str]) -> BundleError | None:
    """For a file that nothing else explains, or the files of an archive or a folder."""
    if any(PurePosixPath(name).name == "data.pkl" for name in names):
        return _refusal(_PYTORCH)
    found = {_BY_SUFFIX.get(_suffix(name)) for name in names}
    advice = next((text for text in (_PADDLE, _TENSORFLOW, _PYTORCH, _PICKLE, _WEIGHTS) if text in found), None)
    return _refusal(advice)


def _refusal(advice: str | None) -> BundleError | None:
    can_be_loaded = advice in (_PYTORCH, _PICKLE, _TENSORFLOW, _PADDLE, _WEIGHTS, _XGBOOST)
    return BundleError(advice + _OWN_CODE * can_be_loaded) if advice else None


def of_folder(path: Path) -> BundleError:
    names = [file.name for file in path.glob("*")]
    known = None if any(_suffix(name) == ".onnx" for name in names) else by_names(names)
    return known or BundleError(f"{quote(path.name)} is a folder. Name the model's file in it, or add a predict.py.")


def _suffix(name: str) -> str:
    return PurePosixPath(name).suffix.lower()
