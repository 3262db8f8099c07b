"""Streams, memory, graphs, errors and the rest of what a program uses besides operators."""

import os
from pathlib import Path

import pytest
import torch
import torch_npu
from torch.utils.data import DataLoader, TensorDataset

pytestmark = pytest.mark.usefixtures("stays_on_the_device")


def test_the_device_describes_itself():
    properties = torch.npu.get_device_properties(0)
    assert properties.name == "Ascend910B3"
    assert 0 < properties.cube_core_num == properties.vector_core_num <= os.cpu_count()
    assert torch_npu.utils.get_cann_version() == "9.1.0"


def test_a_tensor_prints():
    values = [[1.5, float("inf")], [-2e-3, 0.0]]
    shown = repr(torch.tensor(values).npu())
    assert shown == repr(torch.tensor(values))[:-1] + ", device='npu:0')"


def test_streams_are_ordered_by_events():
    x = torch.randn(512, 512)
    side = torch.npu.Stream()
    start, end = (torch.npu.Event(enable_timing=True) for _ in range(2))
    on_device = x.npu()
    start.record()
    with torch.npu.stream(side):
        side.wait_event(start)
        product = on_device @ on_device
        end.record()
    torch.npu.current_stream().wait_event(end)
    torch.testing.assert_close((product + 1).cpu(), x @ x + 1, rtol=1e-4, atol=1e-3)
    assert end.query() and start.elapsed_time(end) > 0


def test_pinned_memory_is_copied_without_blocking():
    source, target = torch.randn(1 << 20).pin_memory(), torch.empty(1 << 20, pin_memory=True)
    target.copy_(source.npu(non_blocking=True) * 2, non_blocking=True)
    torch.npu.synchronize()
    assert source.is_pinned() and torch.equal(target, source * 2)


def test_a_graph_replays_on_new_data_with_new_random_numbers():
    layer, x = torch.nn.Linear(8, 8).npu(), torch.zeros(4, 8).npu()
    graph = torch.npu.NPUGraph()
    with torch.no_grad(), torch.npu.graph(graph):
        y, noise = layer(x).relu(), torch.rand(64, device="npu")
    noises = []
    for _ in range(2):
        x.copy_(torch.randn(4, 8))
        graph.replay()
        assert torch.equal(y.cpu(), layer(x).relu().cpu())
        noises.append(noise.cpu())
    assert not torch.equal(*noises)


@pytest.mark.filterwarnings("ignore:This DataLoader will create")
def test_loader_workers_fork_from_a_process_that_has_used_the_device():
    torch.ones(1 << 20).npu().sum().item()
    data = torch.arange(64.0).view(16, 4)
    loader = DataLoader(TensorDataset(data), batch_size=4, num_workers=2, pin_memory=True)
    assert sum(batch.npu(non_blocking=True).sum().item() for (batch,) in loader) == data.sum()


def test_the_process_outlives_running_out_of_memory():
    with pytest.raises(torch.OutOfMemoryError):
        torch.empty(2 * torch.npu.mem_get_info()[1], dtype=torch.uint8, device="npu")
    assert torch.ones(3).npu().sum().item() == 3


def test_the_process_outlives_a_fault():
    table = torch.ones(4, 2).npu()
    with pytest.raises(RuntimeError, match="507035"):
        torch.nn.functional.embedding(torch.tensor([9]).npu(), table)
        torch.npu.synchronize()
    assert table.sum().item() == 8


def test_a_missing_operator_is_named():
    x = torch.ones(1, 4, 8, 8).npu()
    with pytest.raises(RuntimeError, match=r"does not implement.*PSROIPoolingV2"):
        torch_npu.npu_ps_roi_pooling(x, torch.zeros(1, 5, 1).npu(), 1.0, 2, 1)
    assert x.sum().item() == 256


def test_tensors_are_saved_and_loaded(tmp_path):
    state = {"weight": torch.randn(5, 7).bfloat16().npu().T, "step": torch.tensor(3).npu()}
    torch.save(state, tmp_path / "state.pt")
    for name, tensor in torch.load(tmp_path / "state.pt").items():
        assert tensor.is_npu and torch.equal(tensor.cpu(), state[name].cpu())


def test_a_seed_repeats_every_kind_of_draw():
    def draws():
        ones = torch.ones(100, device="npu")
        dropped, picked = torch.dropout(ones, 0.5, True), ones.multinomial(9)
        order = torch.randperm(50, device="npu")
        return torch.cat([ones.clone().normal_(), torch.rand_like(ones), dropped, picked, order])

    torch.manual_seed(7)
    first, state, second = draws(), torch.npu.get_rng_state(), draws()
    assert not torch.equal(first, second)
    torch.npu.set_rng_state(state)
    assert torch.equal(draws(), second)
    torch.manual_seed(7)
    assert torch.equal(draws(), first)


def test_a_format_cast_answers_nd():
    torch.npu.config.allow_internal_format = True
    try:
        weight = torch.randn(20, 33).half()
        cast = torch_npu.npu_format_cast(weight.npu(), torch_npu.Format.FRACTAL_NZ)
    finally:
        torch.npu.config.allow_internal_format = False
    assert torch_npu.get_npu_format(cast) == torch_npu.Format.ND
    assert torch.equal(cast.cpu(), weight)


def test_memory_stays_flat_through_a_long_training_run():
    def resident_megabytes():
        return (
            int(Path("/proc/self/statm").read_text().split()[1]) * os.sysconf("SC_PAGESIZE") >> 20
        )

    layers = (
        torch.nn.Linear(8, 16),
        torch.nn.LayerNorm(16),
        torch.nn.Dropout(),
        torch.nn.Linear(16, 3),
    )
    model = torch.nn.Sequential(*layers).npu()
    optimizer = torch.optim.AdamW(model.parameters())
    x, labels = torch.randn(40, 8), torch.randint(3, (40,))
    for step in range(10_000):
        rows = 1 + step % 40
        optimizer.zero_grad()
        torch.nn.functional.cross_entropy(model(x[:rows].npu()), labels[:rows].npu()).backward()
        optimizer.step()
        if step == 1000:
            settled = resident_megabytes()
    assert resident_megabytes() - settled < 4


def test_large_launches_keep_their_order_and_faults_on_the_streams_own_thread():
    x = torch.randint(100, (1 << 18,))
    y = x.npu()
    for step in range(40):  # Each result's memory is reused while launches are still queued.
        x, y = (x.flip(0) + step) % 101, (y.flip(0) + step) % 101
    assert torch.equal(y.cpu(), x)
    with pytest.raises(RuntimeError, match="507035"):
        for _ in range(8):
            y = y + 1
        y.index_select(0, y + len(y))
        torch.npu.synchronize()
    assert torch.equal(y.cpu(), x + 8)
