"""Real datasets that need no download, because scikit-learn ships them."""

from typing import Literal

import polars as pl
from pydantic import BaseModel

from modelyard.tables.schema import TableError
from modelyard.tables.wording import quote, quote_all
from modelyard.tables.write import write_csv


class Sample(BaseModel):
    name: str
    title: str
    description: str
    target: str
    task: Literal["classification", "regression"]
    rows: int
    credit: str


SAMPLES: dict[str, Sample] = {
    sample.name: sample
    for sample in [
        Sample(
            name="iris",
            title="Iris flowers",
            description="Tell three species of iris apart by the size of their petals and sepals.",
            target="species",
            task="classification",
            rows=150,
            credit="R. A. Fisher, 1936",
        ),
        Sample(
            name="wine",
            title="Wine cultivars",
            description="Find which of three Italian cultivars a wine comes from, given 13 chemical measurements.",
            target="cultivar",
            task="classification",
            rows=178,
            credit="M. Forina et al.; UCI Machine Learning Repository",
        ),
        Sample(
            name="breast_cancer",
            title="Breast cancer diagnosis",
            description="Classify a tumour as benign or malignant from 30 measurements of its cells' nuclei.",
            target="diagnosis",
            task="classification",
            rows=569,
            credit="W. H. Wolberg, W. N. Street and O. L. Mangasarian; UCI Machine Learning Repository",
        ),
        Sample(
            name="digits",
            title="Handwritten digits",
            description="Read a digit from an image of 8 × 8 pixels.",
            target="digit",
            task="classification",
            rows=1797,
            credit="E. Alpaydin; UCI Machine Learning Repository",
        ),
        Sample(
            name="diabetes",
            title="Diabetes progression",
            description="Predict how far diabetes advances in a year from ten clinical measurements.",
            target="progression",
            task="regression",
            rows=442,
            credit="B. Efron, T. Hastie, I. Johnstone and R. Tibshirani, 2004",
        ),
    ]
}


def sample_csv(name: str) -> bytes:
    """A sample as a CSV file with a header, in its original units, with the target last."""
    if name not in SAMPLES:
        raise TableError(f"There is no sample called {quote(name)}. The samples are {quote_all(list(SAMPLES))}.")
    from sklearn import datasets

    sample = SAMPLES[name]
    source = datasets.load_diabetes(scaled=False) if name == "diabetes" else getattr(datasets, f"load_{name}")()
    columns = {}
    for heading, values in zip(source.feature_names, source.data.T, strict=True):
        columns[str(heading)] = values.astype(int) if (values % 1 == 0).all() else values
    is_labelled = sample.task == "classification"
    columns[sample.target] = (
        source.target_names[source.target].astype(str) if is_labelled else source.target.astype(int)
    )
    return write_csv(pl.DataFrame(columns)).encode()
