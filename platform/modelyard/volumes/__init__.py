"""Folders that outlast the workloads that write them: notebooks' homes and projects' shared folders."""
