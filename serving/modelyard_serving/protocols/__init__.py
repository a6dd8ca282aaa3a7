"""What callers send and get: plain JSON, the Open Inference Protocol and TensorFlow Serving. Free of Django."""
