"""A PyTorch DistributedDataParallel script, as written for `torchrun`. It knows nothing of Modelyard.

modelyard job submit --workers 2 --environment pytorch examples/pytorch_ddp
"""

import os

import torch
import torch.distributed as dist
from torch import nn
from torch.nn.parallel import DistributedDataParallel
from torch.utils.data import DataLoader, DistributedSampler, TensorDataset

on_gpus = torch.cuda.is_available()
device = torch.device(f"cuda:{os.environ['LOCAL_RANK']}" if on_gpus else "cpu")
dist.init_process_group("nccl" if on_gpus else "gloo")
rank, size = dist.get_rank(), dist.get_world_size()

torch.manual_seed(0)
x = torch.randn(512, 3)
data = TensorDataset(x, x @ torch.tensor([[2.0], [-1.0], [0.5]]))
sampler = DistributedSampler(data)
loader = DataLoader(data, batch_size=64 // size, sampler=sampler)
model = DistributedDataParallel(nn.Linear(3, 1, bias=False).to(device))
optimizer = torch.optim.SGD(model.parameters(), lr=0.2)

for epoch in range(3):
    sampler.set_epoch(epoch)
    for inputs, targets in loader:
        optimizer.zero_grad()
        nn.functional.mse_loss(model(inputs.to(device)), targets.to(device)).backward()
        optimizer.step()

print(f"rank {rank} of {size} has", [round(weight, 2) for weight in model.module.weight[0].tolist()])
if rank == 0:
    torch.save(model.module.state_dict(), "model.pt")
dist.destroy_process_group()
