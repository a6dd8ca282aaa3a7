"""The components that turn rows into a model, other than custom networks."""
