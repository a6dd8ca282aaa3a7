"""The environments that every project has. `python -m benchmarks.presets` builds each and makes it train."""

# The client alone, which logs to the site's /mlflow. It imports these two without declaring them.
_MLFLOW = ("mlflow-skinny", "numpy", "pandas")

PRESETS = {
    "keel": ("keel", "modelyard", *_MLFLOW),
    "scikit-learn": ("scikit-learn", "skops", "matplotlib", "pyarrow", *_MLFLOW),
    "pytorch": ("torch", "onnx", "onnxscript", "tensorboard", *_MLFLOW),
    "jax": ("jax", "flax", "optax", *_MLFLOW),
    "tensorflow": ("tensorflow", "tensorboard", *_MLFLOW),
    "paddlepaddle": ("paddlepaddle", "setuptools", *_MLFLOW),
}
