"""A model in LightGBM's text format, as a table model that predicts what `Booster.predict` does."""

import json
import math
import re
from collections import Counter
from typing import Any

import numpy as np
import polars as pl

from modelyard.bundle.imported_encoders import ExactEncoder, IndexEncoder
from modelyard.bundle.importing.options import ImportOptions
from modelyard.bundle.importing.results import Imported
from modelyard.bundle.importing.texts import lines_of
from modelyard.bundle.manifest import IMPORTED_FORMAT, BundleError, Manifest, Task
from modelyard.bundle.model import Bundle
from modelyard.bundle.preprocessing import Encoder, Preprocessing
from modelyard.bundle.tree_text import Trees, is_known_objective
from modelyard.tables import Field
from modelyard.tables.formats.encoding import marked_encoding
from modelyard.tables.values import spell
from modelyard.tables.wording import count, quote

_REFERENCE_ROWS = 7
_CLASSIFIERS = ("binary", "multiclass", "multiclassova", "cross_entropy")
_END = "end of trees"


def is_lightgbm(data: bytes) -> bool:
    start = data[:4096].decode(marked_encoding(data[:4096]) or "latin-1", "replace")
    return bool(re.search(r"^\W*tree\s+version=", start, re.MULTILINE) or re.search(r"\sTree=0\s+num_leaves=", start))


def import_trees(data: bytes, options: ImportOptions) -> Imported:
    options.refuse("a LightGBM model", "classes", "columns", "target")
    lines = [_spaced(line) for line in lines_of(data, errors="replace") if line]
    if _END not in lines:
        raise _damaged(f'it is cut short or altered, and lacks the line "{_END}"')
    if lines.count(_END) > 1:
        raise BundleError("The file holds several LightGBM models. Import one at a time.")
    end = lines.index(_END)
    start = next((place for place, line in enumerate(lines) if line.startswith("Tree=")), end)
    header = dict(line.partition("=")[::2] for line in lines[:start])
    warnings: list[str] = []
    trees = _trees(header, lines[start:end], warnings)
    fields, encoders, sample = _inputs(header, lines[end:], trees.features, options.columns, warnings)

    objective = (trees.objective or "").partition(" ")[0]
    classes = None
    if objective in _CLASSIFIERS:
        expected = max(trees.outputs, 2)
        classes = options.classes or [str(number) for number in range(expected)]
        if len(classes) != expected:
            raise BundleError(f"There are {len(classes):,} class names, but the model has {expected:,} classes.")
    elif trees.outputs > 1 or options.classes:
        raise BundleError(
            f"The model's objective, {quote(objective or 'custom')}, gives no probabilities of classes. "
            + (
                "Import it without class names."
                if trees.outputs == 1
                else "Convert it to ONNX to serve its raw scores."
            )
        )
    task: Task = "classification" if classes else "regression"
    manifest = Manifest(format=IMPORTED_FORMAT, task=task, target=options.target or "", classes=classes, inputs=fields)
    try:
        return Imported(Bundle.create(manifest, Preprocessing(encoders=encoders), trees, sample), "lightgbm", warnings)
    except BundleError as error:
        raise _reworded(error) from error


def _spaced(line: str) -> str:
    """With single, plain spaces, except in the user's own names."""
    return line if line.startswith(("feature_names=", "pandas_categorical:")) else " ".join(line.split())


def _trees(header: dict[str, str], body: list[str], warnings: list[str]) -> Trees:
    """The file is written afresh in the one spelling that `Trees` reads."""
    for key in ("version", "num_class", "max_feature_idx", "feature_names", "feature_infos"):
        if key not in header:
            raise _damaged(f"it has no line for {key}")
    if header["version"] not in ("v2", "v3", "v4"):
        raise BundleError(f"The model is in LightGBM's format {quote(header['version'])}; v2 to v4 are read.")
    objective = header.get("objective", "custom")
    if objective == "custom":
        warnings.append("The model has an objective of its own, so its prediction is the raw score.")
    elif not is_known_objective(objective):
        raise BundleError(f"The model's objective, {quote(objective)}, is not one that this version knows.")
    numbers = [line.removeprefix("Tree=") for line in body if line.startswith("Tree=")]
    listed = len(header["tree_sizes"].split()) if "tree_sizes" in header else len(numbers)
    if not numbers or numbers != [str(number) for number in range(listed)]:
        raise _damaged(
            f"it should have {count(listed, 'tree')} in order, and has {len(numbers):,}" if listed else "it has no tree"
        )
    rewritten = [
        "tree\nversion=v4",
        f"num_class={header['num_class']}",
        f"num_tree_per_iteration={header.get('num_tree_per_iteration', header['num_class'])}",
        f"label_index=0\nmax_feature_idx={header['max_feature_idx']}",
        *([] if objective == "custom" else [f"objective={objective}"]),
        *(["average_output"] if "average_output" in header else []),
        "feature_names=\nfeature_infos=\n",
        *(line.replace("= ", "=") for line in body),
        _END + "\n",
    ]
    try:
        trees = Trees.parse("\n".join(rewritten))
    except BundleError as error:
        raise _reworded(error) from error
    for tree in trees.trees:
        # Older releases write no count for a tree that is one leaf.
        if tree.get("num_leaves") == "1" and not tree.get("leaf_count"):
            tree["leaf_count"] = "1"
    return trees


def _inputs(
    header: dict[str, str], tail: list[str], features: int, renamed: list[str] | None, warnings: list[str]
) -> tuple[list[Field], list[Encoder], pl.DataFrame]:
    # Only ASCII spaces part the names, which may hold others.
    names, infos = re.split(r"[ \t]+", header["feature_names"]), header["feature_infos"].split()
    if len(infos) != features or (len(names) != features and not renamed):
        raise _damaged(f"it does not name and describe each of its {count(features, 'feature')}")
    if renamed and len(renamed) != features:
        raise BundleError(
            f"There are {count(len(renamed), 'column name')}, but the model has {count(features, 'feature')}."
        )
    names = renamed or names
    if any("\ufffd" in name for name in names):
        raise BundleError('The names of the features are in no known encoding. Give them in the option "columns".')
    if (twice := Counter(names).most_common(1)[0])[1] > 1:
        raise BundleError(f'Two features are called {quote(twice[0])}. Rename them in the option "columns".')
    known = _categories(infos, tail, warnings)
    generator = np.random.default_rng(0)
    fields, encoders, sample = [], list[Encoder](), {}
    for place, (name, info) in enumerate(zip(names, infos, strict=True)):
        values: list[Any]
        if categories := known.get(place):
            values = [categories[index] for index in generator.integers(len(categories), size=_REFERENCE_ROWS)]
            fields.append(Field(name=name, type="category", categories=categories, example=categories[0]))
            encoders.append(IndexEncoder(column=name, categories=categories))
        else:
            values = _values_within(info, generator)
            fields.append(Field(name=name, type="integer" if _is_categorical(info) else "number", example=values[0]))
            encoders.append(ExactEncoder(column=name))
        sample[name] = values
    return fields, encoders, pl.DataFrame(sample)


def _categories(infos: list[str], tail: list[str], warnings: list[str]) -> dict[int, list[str]]:
    """By feature, the categories of the pandas column behind it. The trees know only their places."""
    line = next((line for line in tail if line.startswith("pandas_categorical:")), None)
    if line is None:
        if any(map(_is_categorical, infos)):
            warnings.append("The file names no categories, so its categorical features take their integer codes.")
        return {}
    try:
        lists = [[spell(value) for value in values] for values in json.loads(line.partition(":")[2]) or []]
    except (ValueError, TypeError, RecursionError) as error:
        raise _damaged("its list of pandas' categories is incomplete") from error
    if not lists:
        return {}
    stated = next((found for one in tail if (found := re.fullmatch(r"\[categorical_feature: ([\d,]+)\]", one))), None)
    candidates = [
        sorted(int(number) for number in re.findall(r"\d{1,9}", stated[1])) if stated else [],
        [place for place, info in enumerate(infos) if _is_categorical(info)],
        # A column with a single category has no description.
        [place for place, info in enumerate(infos) if not info.startswith("[")],
    ]
    for places in candidates:
        if len(places) == len(lists) and all(len(set(values)) == len(values) for values in lists):
            return dict(zip(places, lists, strict=True))
    warnings.append(
        f"The file lists the categories of {count(len(lists), 'pandas column')} but does not show which features they "
        "are, as happens with ordered ones. Those features take pandas' integer codes, from `column.cat.codes`."
    )
    return {}


def _is_categorical(info: str) -> bool:
    return info != "none" and not info.startswith("[")


def _values_within(info: str, generator: np.random.Generator) -> list[Any]:
    """A feature is described by its range, by its codes, or if it is constant by "none". The first is typical."""
    try:
        if _is_categorical(info):
            codes = [code for code in map(int, info.split(":")) if 0 <= code < 2**31] or [0]
            return [codes[0], *generator.choice(codes, _REFERENCE_ROWS - 1).tolist()]
        low, high = (0.0, 0.0) if info == "none" else (float(bound) for bound in info.strip("[]").split(":"))
    except ValueError as error:
        raise _damaged(f"{quote(info)} does not describe a feature") from error
    low, high = (max(-1e15, min(1e15, bound)) if math.isfinite(bound) else 0.0 for bound in (low, high))
    shares = [0.5, *generator.random(_REFERENCE_ROWS - 1)]
    return [float(f"{low + share * (high - low):.6g}") for share in shares]


def _damaged(reason: str) -> BundleError:
    return BundleError(f"The LightGBM file is damaged: {reason}. Save it again with `booster.save_model`.")


def _reworded(error: BundleError) -> BundleError:
    return BundleError(str(error).replace("The bundle's trees", "The LightGBM file's trees"))
