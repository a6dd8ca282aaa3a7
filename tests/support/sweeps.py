"""Subjects for the tests of sweeps."""

from modelyard_training.graph.builder import Builder

# Gradient descent on (w - 3)², until it has converged. With a small rate that takes a minute, unless it is pruned.
DESCENT = """\
import argparse, os, shutil, time
from modelyard import tracker

parser = argparse.ArgumentParser()
parser.add_argument("--rate", type=float, default=0.4)
parser.add_argument("--start", type=float, default=0)
parser.add_argument("--mood", default="calm")
args = parser.parse_args()
if args.mood == "broken":
    raise SystemExit("This trial is broken.")
run, w = tracker.current_run(), args.start
for epoch in range(1000):
    w -= args.rate * 2 * (w - 3)
    run.log({"loss": (w - 3) ** 2}, step=epoch)
    if epoch >= 5 and (w - 3) ** 2 < 0.01:
        break
    time.sleep(0.05 * (epoch >= 5))
if os.path.exists("untrained.onnx"):
    shutil.copy("untrained.onnx", "outputs/model.onnx")
"""


def residual_graph(dataset_id, *, register=True):
    """A stem of 8 units, and a block with a skip connection, whose width must therefore be the stem's."""
    unit = [
        {"id": "dense", "layer": "dense", "params": {"units": 8}, "inputs": ["input"]},
        {"id": "act", "layer": "activation", "inputs": ["dense"]},
    ]
    layers = [
        {"id": "stem", "layer": "dense", "params": {"units": 8}, "inputs": ["input"]},
        {"id": "body", "layer": "block", "params": {"block": "unit", "skip": True}, "inputs": ["stem"]},
    ]
    architecture = {"layers": layers, "output": "body", "blocks": [{"name": "unit", "layers": unit, "output": "act"}]}
    p = Builder()
    train, test = p.split(p.dataset(dataset=dataset_id))
    model = p.train(p.network(p.prepare(train, target="species"), architecture=architecture), model_name=None, epochs=8)
    report = p.evaluate(model, test)
    if register:
        p.register(model, report, name="residual", alias="production")
        p.write_dataset(test, name="held-out")
    return p.graph().model_dump(mode="json")
