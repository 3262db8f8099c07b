"""What each rank of test_distributed.py runs. Arguments: FOLDER [SCENARIO]...

Each scenario compares with one CPU process. A rank writes "passed", or the traceback, to
FOLDER/<rank>.json.
"""

import copy
import json
import os
import sys
import traceback
from pathlib import Path

import torch
import torch.distributed as dist
import torch_npu
from torch import nn
from torch.distributed.device_mesh import init_device_mesh
from torch.distributed.fsdp import fully_shard
from torch.distributed.pipelining import PipelineStage, Schedule1F1B
from torch.distributed.tensor import DTensor
from torch.distributed.tensor.parallel import ColwiseParallel, RowwiseParallel, parallelize_module
from torch.nn.parallel import DistributedDataParallel

RANK, SIZE = (int(os.environ.get(name, 0)) for name in ("RANK", "WORLD_SIZE"))
BATCH, WIDTH, STEPS = 24, 12, 3


def close(actual, expected, tolerance=1e-5):
    whole = actual.full_tensor() if isinstance(actual, DTensor) else actual
    torch.testing.assert_close(whole.cpu(), expected, rtol=tolerance, atol=tolerance)


def own_share(batch):
    return batch.chunk(SIZE)[RANK].npu()


def mlp():
    return nn.Sequential(nn.Linear(WIDTH, 24), nn.Tanh(), nn.Linear(24, WIDTH))


def mse_loss(prediction, target):
    return (prediction - target).square().mean()


def train(model, x, y, backward=None):
    optimizer = torch.optim.SGD(model.parameters(), lr=0.5, momentum=0.9)
    for _ in range(STEPS):
        optimizer.zero_grad()
        backward() if backward else mse_loss(model(x), y).backward()
        optimizer.step()


def same_weights(model, reference):
    for actual, expected in zip(model.parameters(), reference.parameters(), strict=True):
        close(actual.detach(), expected.detach())


def trains_as_one_process(reference, parallelize, place, shape=(BATCH, WIDTH)):
    x, y = torch.randn(2, *shape)
    model = parallelize(copy.deepcopy(reference).npu())
    train(reference, x, y)
    train(model, place(x), place(y))
    same_weights(model, reference)
    return model


def collectives():
    values = torch.randint(1, 5, (SIZE, SIZE, 3))
    for dtype in (torch.float32, torch.bfloat16, torch.float16, torch.int64, torch.int8):
        every = values.to(dtype)
        for op, fold in ("SUM", torch.sum), ("PRODUCT", torch.prod), ("MAX", torch.amax):
            own = every[RANK].npu()
            dist.all_reduce(own, getattr(dist.ReduceOp, op))
            close(own, fold(values, 0).to(dtype), 0)
        own = every[RANK].npu()
        whole, turned, part = torch.empty_like(every).npu(), torch.empty_like(own), own[0].clone()
        dist.all_gather_into_tensor(whole, own)
        close(whole, every, 0)
        dist.all_to_all_single(turned, own)
        close(turned, every[:, RANK], 0)
        dist.reduce_scatter(part, list(own))
        close(part, values.sum(0)[RANK].to(dtype), 0)
        dist.scatter(part, list(own) if RANK == 1 else None, src=1)
        close(part, every[1, RANK], 0)
        dist.reduce(own, dst=1)
        dist.broadcast(own, src=1)
        close(own, values.sum(0).to(dtype), 0)
    mean = values[RANK].float().npu()
    dist.all_reduce(mean, dist.ReduceOp.AVG, async_op=True).wait()
    close(mean, values.float().mean(0))
    received = torch.empty(SIZE * (SIZE - 1) // 2).npu()
    sent = torch.full((SIZE * RANK,), float(RANK)).npu()
    dist.all_to_all_single(received, sent, list(range(SIZE)), [RANK] * SIZE)
    close(received, torch.arange(SIZE).repeat_interleave(torch.arange(SIZE)).float())
    objects = [None] * SIZE
    dist.all_gather_object(objects, "x" * RANK)
    assert objects == ["x" * rank for rank in range(SIZE)]
    dist.barrier()


def sends():
    own, received = torch.full((5,), float(RANK)).npu(), torch.empty(5).npu()
    after, before = (RANK + 1) % SIZE, (RANK - 1) % SIZE
    ring = [dist.P2POp(dist.isend, own, after), dist.P2POp(dist.irecv, received, before)]
    for request in dist.batch_isend_irecv(ring):
        request.wait()
    close(received, torch.full((5,), float(before)))
    if RANK > 0:
        dist.recv(own, before)
    if RANK < SIZE - 1:
        dist.send(own + 2, after)
    close(own, torch.full((5,), 2.0 * RANK))


def subgroups():
    groups = [dist.new_group(range(parity, SIZE, 2)) for parity in range(2)]
    own = torch.tensor([RANK + 1.0]).npu()
    dist.all_reduce(own, group=groups[RANK % 2])
    assert own.item() == sum(range(RANK % 2 + 1, SIZE + 1, 2))


def ddp():
    trains_as_one_process(mlp(), DistributedDataParallel, own_share)


def fsdp2():
    def shard(model):
        mesh = init_device_mesh("npu", (SIZE,))
        for part in (model[0], model[2], model):
            fully_shard(part, mesh=mesh)
        return model

    trains_as_one_process(mlp(), shard, own_share)


def tensor_parallel():
    mesh, plan = init_device_mesh("npu", (SIZE,)), {"0": ColwiseParallel(), "2": RowwiseParallel()}
    trains_as_one_process(mlp(), lambda m: parallelize_module(m, mesh, plan), lambda x: x.npu())


def pipeline():
    reference = nn.Sequential(*(mlp() for _ in range(SIZE)))
    x, y = torch.randn(2, BATCH, WIDTH)
    part = copy.deepcopy(reference[RANK]).npu()
    stage = PipelineStage(part, RANK, SIZE, torch.device("npu", torch.npu.current_device()))
    schedule = Schedule1F1B(stage, 4, loss_fn=mse_loss)
    train(reference, x, y)
    train(part, x, y, lambda: schedule.step(*[x.npu()][: RANK == 0], target=y.npu()))
    same_weights(part, reference[RANK])


def sync_batch_norm():
    def synchronize(model):
        return DistributedDataParallel(nn.SyncBatchNorm.convert_sync_batchnorm(model))

    reference = nn.Sequential(nn.Conv2d(3, 3, 1), nn.BatchNorm2d(3))
    model = trains_as_one_process(reference, synchronize, own_share, (BATCH, 3, 4, 4))
    close(model.module[1].running_mean, reference[1].running_mean)
    close(model.module[1].running_var, reference[1].running_var)


def fused_products():
    name = dist.group.WORLD._get_backend(torch.device("npu")).get_hccl_comm_name(RANK)
    x, w = (torch.randint(-4, 5, (SIZE, *shape)).half() for shape in ((BATCH, 32), (32, 8)))
    total, own = (x.float() @ w.float()).sum(0).half(), (x[RANK].npu(), w[RANK].npu())
    close(torch_npu.npu_mm_all_reduce_base(*own, name), total, 0)
    if SIZE != 3:  # which the client refuses
        close(torch_npu.npu_mm_reduce_scatter_base(*own, name, SIZE), total.chunk(SIZE)[RANK], 0)
        product, gathered = torch_npu.npu_all_gather_base_mm(*own, name, SIZE)
        close(gathered, x.flatten(0, 1), 0)
        close(product, (x.flatten(0, 1).float() @ w[RANK].float()).half(), 0)


SCENARIOS = [collectives, sends, subgroups, ddp, fsdp2, tensor_parallel, pipeline]
SCENARIOS += [fused_products, sync_batch_norm]


def main(folder, *chosen):
    torch.npu.set_device(int(os.environ["LOCAL_RANK"]))
    dist.init_process_group("hccl")
    outcomes = {}
    for scenario in (s for s in SCENARIOS if s.__name__ in chosen or not chosen):
        torch.manual_seed(0)
        try:
            scenario()
            outcomes[scenario.__name__] = "passed"
        except Exception:
            outcomes[scenario.__name__] = traceback.format_exc()
        Path(folder, f"{RANK}.json").write_text(json.dumps(outcomes))
    dist.destroy_process_group()


if __name__ == "__main__":
    main(*sys.argv[1:])
