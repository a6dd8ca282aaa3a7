"""`modelyard job submit examples/presets --entry train_scikit_learn.py --environment scikit-learn`"""

import mlflow
import mlflow.sklearn
from rings import TEST, TRAIN
from sklearn.ensemble import RandomForestClassifier

mlflow.sklearn.autolog(log_models=False)
with mlflow.start_run():
    model = RandomForestClassifier(random_state=0).fit(*TRAIN)
    mlflow.log_metric("test_accuracy", model.score(*TEST))
