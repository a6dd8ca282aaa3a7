"""A PyTorch script that logs through MLflow and TensorBoard, and knows nothing of Modelyard.

modelyard job submit examples/pytorch --environment pytorch
modelyard model import --job ID --name spirals
"""

import argparse

import mlflow
import torch
from torch import nn
from torch.utils.tensorboard import SummaryWriter

parser = argparse.ArgumentParser()
parser.add_argument("--epochs", type=int, default=20)
parser.add_argument("--width", type=int, default=64)
parser.add_argument("--rate", type=float, default=0.01)
args = parser.parse_args()
device = "cuda" if torch.cuda.is_available() else "cpu"
torch.manual_seed(0)


def spirals(count: int) -> tuple[torch.Tensor, torch.Tensor]:
    """Points on three arms, and the arm of each."""
    arm, radius = torch.randint(3, (count,)), torch.rand(count) + 0.1
    angle = 4 * radius + arm * 2 * torch.pi / 3 + 0.2 * torch.randn(count)
    return (radius * torch.stack([angle.cos(), angle.sin()])).T.to(device), arm.to(device)


(x, y), (x_test, y_test) = spirals(3000), spirals(1000)
layers = nn.Linear(2, args.width), nn.ReLU(), nn.Linear(args.width, args.width), nn.ReLU(), nn.Linear(args.width, 3)
model = nn.Sequential(*layers).to(device)
optimizer = torch.optim.Adam(model.parameters(), args.rate)

mlflow.set_experiment("spirals")
with mlflow.start_run(), SummaryWriter() as board:
    mlflow.log_params(vars(args))
    for epoch in range(args.epochs):
        for batch in torch.randperm(len(x)).split(100):
            loss = nn.functional.cross_entropy(model(x[batch]), y[batch])
            optimizer.zero_grad()
            loss.backward()
            optimizer.step()
        with torch.no_grad():
            mlflow.log_metric("accuracy", (model(x_test).argmax(1) == y_test).float().mean().item(), step=epoch)
        board.add_scalar("loss", loss.item(), epoch)
        board.add_histogram("first layer", layers[0].weight, epoch)

torch.onnx.export(
    model.cpu().eval(), (x_test[:2].cpu(),), "model.onnx", input_names=["point"], dynamic_shapes=[{0: "batch"}]
)
