"""Parameters, metrics and artifacts, from pipelines, jobs and scripts that run anywhere."""
