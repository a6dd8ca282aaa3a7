"""One rank of PyTorch, with DistributedDataParallel over gloo. It slices tensors, and pays for no DataLoader."""

import os
import time

import torch
from torch import distributed
from torch.nn import functional

from benchmarks.distributed import task
from benchmarks.suite.inputs import LEARNING_RATE
from benchmarks.suite.torch_models import Cnn


def train(strategy: str, ranks: int, steps: int) -> None:
    torch.set_flush_denormal(True)
    problem, rank = task.problem(ranks, steps), int(os.environ["PMI_RANK"]) if strategy else 0
    network = Cnn(problem)
    if strategy:
        distributed.init_process_group("gloo", "tcp://127.0.0.1:29500", rank=rank, world_size=ranks)
        network = torch.nn.parallel.DistributedDataParallel(network, gradient_as_bucket_view=True, static_graph=True)
    adam = torch.optim.Adam(network.parameters(), LEARNING_RATE, fused=True)
    images, labels = (torch.from_numpy(each).unflatten(0, (-1, ranks, task.BATCH))[:, rank] for each in problem.data)
    times, total = [], torch.zeros(())
    for x, y in zip(images, labels.long(), strict=True):
        adam.zero_grad()
        loss = functional.cross_entropy(network(x), y)
        loss.backward()
        adam.step()
        total += loss.detach()
        times.append(time.perf_counter())
    if strategy:
        distributed.all_reduce(total)
        distributed.destroy_process_group()
    task.report(times[-1] - times[task.WARM_UP - 1], float(total) / ranks / len(times))
