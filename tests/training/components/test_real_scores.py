import pytest
from sklearn.metrics import accuracy_score, r2_score

from modelyard.tables import read_inputs, read_table
from tests.training.graph.harness import run, table_of


@pytest.mark.parametrize("seed", [0, *(pytest.param(seed, marks=pytest.mark.slow) for seed in (1, 2))])
@pytest.mark.parametrize(
    ("name", "target", "score", "least"),
    [("penguins.csv", "species", accuracy_score, 0.95), ("housing.csv", "median_house_value", r2_score, 0.75)],
)
def test_the_template_predicts_rows_that_it_never_saw(real_data, tmp_path, name, target, score, least, seed):
    header, *rows = (real_data / name).read_bytes().splitlines()
    held = b"\n".join([header, *rows[4::5]])
    del rows[4::5]
    seeded = {"seed": seed}
    bundle = run(table_of(b"\n".join([header, *rows])), target, tmp_path, split=seeded, train=seeded).bundle
    predicted = bundle.predict(read_inputs(held, bundle.manifest.inputs))["prediction"]
    assert score(read_table(held).frame[target].to_list(), predicted.to_list()) >= least
