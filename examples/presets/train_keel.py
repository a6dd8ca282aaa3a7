"""`modelyard job submit examples/presets --entry train_keel.py --environment keel`"""

import mlflow
import numpy as np
from rings import TEST, TRAIN

import keel
from keel import nn, optim

first, second = keel.random.split(keel.random.key(0))
model = nn.Sequential([nn.Dense(2, 64, key=first), nn.Activation("relu"), nn.Dense(64, 3, key=second)])
with mlflow.start_run():
    # In a job, `fit` logs each epoch by itself.
    run = keel.fit(model, TRAIN, loss=nn.losses.cross_entropy, optimizer=optim.adam(0.02), epochs=20, progress=False)
    chosen = np.asarray(keel.predict(run.model, TEST[0])).argmax(axis=1)
    mlflow.log_metric("test_accuracy", (chosen == TEST[1]).mean())
