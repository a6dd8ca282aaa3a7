"""The built-in components and layers. Every module here is searched for them, except those named `_…`."""
