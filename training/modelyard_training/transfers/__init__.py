"""What runs read from connections, and write to them and to datasets. The node does it, outside the sandbox."""
