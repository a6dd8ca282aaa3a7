"""`modelyard job submit examples/presets --entry train_paddlepaddle.py --environment paddlepaddle`"""

import mlflow
import paddle
from rings import TEST, TRAIN

paddle.seed(0)
model = paddle.nn.Sequential(paddle.nn.Linear(2, 64), paddle.nn.ReLU(), paddle.nn.Linear(64, 3))
optimizer = paddle.optimizer.Adam(0.02, parameters=model.parameters())
points, labels = map(paddle.to_tensor, TRAIN)
with mlflow.start_run():
    for step in range(200):
        optimizer.clear_grad()
        loss = paddle.nn.functional.cross_entropy(model(points), labels)
        loss.backward()
        optimizer.step()
        if step % 10 == 0:
            mlflow.log_metric("loss", loss.item(), step=step)
    chosen = model(paddle.to_tensor(TEST[0])).argmax(axis=1).numpy()
    mlflow.log_metric("test_accuracy", (chosen == TEST[1]).mean())
