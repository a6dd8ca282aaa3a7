"""With this folder, the checkout and the engine on PYTHONPATH, every Python process has the emulated GPUs."""

from tests.engine.gpu.emulate import install

install()
