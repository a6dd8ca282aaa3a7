"""Components, pipelines and runs."""
