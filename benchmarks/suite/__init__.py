"""keel against JAX, PyTorch and NumPy on nine workloads. `python -m benchmarks.suite --help` lists the options.

To profile keel on one of them:

    from benchmarks.suite.functional import prepare

    run = prepare("mlp", "odd")
    run.call()  # One synchronised call, which keeps the new state in `run.arguments`.
    run.function.lower(*run.arguments).compile()
"""
