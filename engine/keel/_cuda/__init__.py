"""Running on NVIDIA GPUs. The rest of keel uses `runtime` alone, and only `driver` touches CuPy."""
