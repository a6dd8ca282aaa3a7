"""`modelyard job submit examples/presets --entry train_tensorflow.py --environment tensorflow`"""

import mlflow
from rings import TEST, TRAIN
from tensorflow import keras

keras.utils.set_random_seed(0)
model = keras.Sequential([keras.Input([2]), keras.layers.Dense(64, "relu"), keras.layers.Dense(3, "softmax")])
model.compile(keras.optimizers.Adam(0.02), "sparse_categorical_crossentropy", metrics=["accuracy"])
with mlflow.start_run():
    # The site reads the event files too.
    model.fit(*TRAIN, epochs=20, verbose=2, callbacks=[keras.callbacks.TensorBoard("logs")])
    mlflow.log_metric("test_accuracy", model.evaluate(*TEST, verbose=0)[1])
