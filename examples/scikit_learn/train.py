"""A scikit-learn script that logs through MLflow, and knows nothing of Modelyard.

modelyard job submit examples/scikit_learn --environment scikit-learn -- --trees 200
modelyard model import --job ID --name digits
"""

import argparse

import joblib
import mlflow
from sklearn.datasets import load_digits
from sklearn.ensemble import RandomForestClassifier
from sklearn.model_selection import train_test_split

parser = argparse.ArgumentParser()
parser.add_argument("--trees", type=int, default=100)
trees = parser.parse_args().trees

pixels, digits = load_digits(return_X_y=True)
x, x_test, y, y_test = train_test_split(pixels, digits, random_state=0)

mlflow.set_experiment("digits")
with mlflow.start_run(run_name="forest"):
    mlflow.log_param("trees", trees)
    model = RandomForestClassifier(trees, random_state=0).fit(x, y)
    mlflow.log_metric("accuracy", model.score(x_test, y_test))
    mlflow.log_dict({"importances": model.feature_importances_.tolist()}, "pixels.json")

joblib.dump(model, "model.joblib")
