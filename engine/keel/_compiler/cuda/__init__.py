"""The back end for NVIDIA GPUs, as far as it needs no GPU: CUDA C, and the commands that run it."""
