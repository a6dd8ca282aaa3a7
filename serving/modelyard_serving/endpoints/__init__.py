"""Endpoints: a model version that the gateway serves under a name, to holders of its keys."""
