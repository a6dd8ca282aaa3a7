"""The flags that say how a model's file is imported."""

import os
import re
from pathlib import Path
from typing import Annotated, Any, Literal

import typer

from modelyard.client.errors import ModelyardError

_NAMES = "Names with commas between them, or a file of them"
_MODEL, _IMAGES, _CODE = "About the model", "Image preprocessing", "A model with a predict.py"
_FILES = "A bundle, a keel export, a LightGBM text model, an ONNX file, or a folder with a predict.py."

File = Annotated[Path, typer.Argument(help=_FILES)]
FileOrOutput = Annotated[
    Path | None, typer.Argument(help=f"{_FILES} With --job or --run, a path among its files, if it has several models.")
]
Predict = Annotated[
    Path | None,
    typer.Option(
        help="A file of yours that defines `load` and `predict`, to go with the model's.", rich_help_panel=_CODE
    ),
]
Entry = Annotated[
    str | None, typer.Option(help="The model's own such file, if that is not predict.py.", rich_help_panel=_CODE)
]
Environment = Annotated[
    str | None, typer.Option(help="By default the job's, or else its requirements.txt.", rich_help_panel=_CODE)
]
Gpus = Annotated[int, typer.Option(min=0, help="For the import, if `load` needs any.", rich_help_panel=_CODE)]
RunCode = Annotated[
    bool, typer.Option("--run-code", help="Run its code, with your rights and no sandbox.", rich_help_panel=_CODE)
]
Classes = Annotated[str | None, typer.Option(help=f"{_NAMES}, in the order of the scores.", rich_help_panel=_MODEL)]
Columns = Annotated[str | None, typer.Option(help=f"{_NAMES}, one for each feature.", rich_help_panel=_MODEL)]
Target = Annotated[str | None, typer.Option(help="The name of the column that it predicts.", rich_help_panel=_MODEL)]
Output = Annotated[str | None, typer.Option(help="The output that holds the prediction.", rich_help_panel=_MODEL)]
Scores = Annotated[
    Literal["logits", "probabilities"] | None,
    typer.Option(help="What the classes' scores are. By default it is found by trial.", rich_help_panel=_MODEL),
]
Shapes = Annotated[
    list[str] | None,
    typer.Option("--shape", help="INPUT=1,3,640,640: a shape on which the model runs.", rich_help_panel=_MODEL),
]
Image = Annotated[
    bool, typer.Option("--image", help="Take image files. Each flag below implies it.", rich_help_panel=_IMAGES)
]
ImageSize = Annotated[
    str | None, typer.Option(help="224, or WIDTHxHEIGHT. By default the input's.", rich_help_panel=_IMAGES)
]
Fit = Annotated[
    Literal["crop", "pad", "stretch"] | None,
    typer.Option(help="How an image of other proportions is fitted. By default crop.", rich_help_panel=_IMAGES),
]
Resize = Annotated[
    int | None, typer.Option(help="Scale the shorter side to this, then cut out the centre.", rich_help_panel=_IMAGES)
]
Pixels = Annotated[
    Literal["unit", "bytes", "signed", "imagenet", "caffe"] | None,
    typer.Option(help="unit is 0 to 1, bytes 0 to 255, and signed -1 to 1.", rich_help_panel=_IMAGES),
]
Mean = Annotated[str | None, typer.Option(help="One number, or three, to subtract.", rich_help_panel=_IMAGES)]
Std = Annotated[str | None, typer.Option(help="One number, or three, to divide by.", rich_help_panel=_IMAGES)]
Bgr = Annotated[bool, typer.Option("--bgr", help="The model takes blue first.", rich_help_panel=_IMAGES)]
Layout = Annotated[
    Literal["nchw", "nhwc"] | None, typer.Option(help="By default the input's shape tells.", rich_help_panel=_IMAGES)
]


def gather(flags: dict[str, Any]) -> dict[str, Any]:
    """The SDK's options, from a command's parameters."""
    image = {
        name: flags[name] for name in ("fit", "resize", "pixels", "bgr", "layout") if flags[name] not in (None, "")
    }
    image = {name: value for name, value in image.items() if value is not False}
    image |= {name: flags[name].replace(",", " ").split() for name in ("mean", "std") if flags[name]}
    if size := flags["image_size"]:
        if not (sides := re.fullmatch(r"(\d+)(?:[x×](\d+))?", size.strip().lower())):
            raise ModelyardError(f'--image-size takes 224 or 640x480, not "{size}".')
        image |= {"width": sides[1], "height": sides[2] or sides[1]}
    shapes = {name: re.split(r"[,x×]", shape) for name, shape in pairs("--shape", flags["shapes"] or []).items()}
    return {
        **{name: _names(flags[name]) for name in ("classes", "columns")},
        **{name: flags[name] for name in ("target", "output", "scores", "entry")},
        "shapes": shapes or None,
        "image": image if image or flags["image"] else None,
    }


def pairs(flag: str, given: list[str]) -> dict[str, str]:
    for text in given:
        if "=" not in text:
            raise ModelyardError(f'{flag} takes NAME=VALUE, not "{text}".')
    return dict(text.rpartition("=")[::2] for text in given)


def _names(text: str | None) -> list[str] | Path | None:
    from modelyard.bundle.importing.texts import split_names

    if text is None:
        return None
    looks_like_a_file = "," not in text and Path(text).suffix.lower() in (".txt", ".json", ".csv", ".names")
    return Path(text) if looks_like_a_file or os.path.isfile(text) else split_names(text)  # noqa: PTH113 - any text
