"""`modelyard job submit examples/presets --entry train_pytorch.py --environment pytorch`"""

import os
from pathlib import Path

import mlflow
import torch
from rings import TEST, TRAIN

torch.manual_seed(0)
model = torch.nn.Sequential(torch.nn.Linear(2, 64), torch.nn.ReLU(), torch.nn.Linear(64, 3))
optimizer = torch.optim.Adam(model.parameters(), lr=0.02)
points, labels = map(torch.from_numpy, TRAIN)
with mlflow.start_run():
    for step in range(200):
        optimizer.zero_grad()
        loss = torch.nn.functional.cross_entropy(model(points), labels)
        loss.backward()
        optimizer.step()
        if step % 10 == 0:
            mlflow.log_metric("loss", loss.item(), step=step)
    chosen = model.eval()(torch.from_numpy(TEST[0])).argmax(dim=1).numpy()
    mlflow.log_metric("test_accuracy", (chosen == TEST[1]).mean())

file = Path(os.environ.get("MODELYARD_OUTPUT_DIR", "."), "rings.onnx")
torch.onnx.export(model, (points[:2],), file, dynamic_shapes=[{0: "rows"}], external_data=False)
