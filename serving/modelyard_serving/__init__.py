"""Endpoints, the inference gateway and its replicas."""
