"""Managed JupyterLab: its lifecycle, what runs in its sandbox, and the proxy in front of it."""
