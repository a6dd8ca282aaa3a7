"""What callers send and get: the plain protocol, the Open Inference Protocol and TensorFlow Serving's. Free of Django."""
