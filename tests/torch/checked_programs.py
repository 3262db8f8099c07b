"""torch_npu programs for test_checker.py: python checked_programs.py [bug].

Each has a bug when `bug` is true, and is otherwise its corrected twin. A comment on the guilty line
names the finding, and `# other` marks the line that the report must point to as well.
"""

import contextlib
import sys

import torch
import torch_npu  # noqa: F401


def pinned(*values):
    return torch.tensor(values).pin_memory()


def download_read_before_it_has_arrived(bug):
    counts = pinned(0, 0)
    counts.copy_(torch.arange(2).npu(), non_blocking=True)  # other
    if not bug:
        torch.npu.current_stream().synchronize()
    return counts.tolist()  # missing-sync


def event_recorded_before_the_download(bug):
    counts, done = pinned(0, 0), torch.npu.Event()
    on_device = torch.arange(2).npu()
    done.record()
    counts.copy_(on_device, non_blocking=True)  # other
    if not bug:
        done.record()
    done.synchronize()
    return counts.sum()  # missing-sync


def next_batch_overwrites_a_pending_upload(bug):
    tokens = pinned(1, 2)
    on_device = tokens.to("npu", non_blocking=True)  # other
    if not bug:
        torch.npu.current_stream().synchronize()
    tokens.fill_(3)  # missing-sync
    return on_device


def indices_uploaded_on_a_side_stream(bug):
    table, side, indices = torch.ones(4, 3).npu(), torch.npu.Stream(), pinned(1, 2)
    with torch.npu.stream(side):
        on_device = indices.to("npu", non_blocking=True)  # other
    if not bug:
        torch.npu.current_stream().wait_stream(side)
    return table.index_select(0, on_device)  # stream-race


def side_stream_does_not_wait_for_its_input(bug):
    side = torch.npu.Stream()
    x = torch.ones(8, device="npu")  # other
    if not bug:
        side.wait_stream(torch.npu.current_stream())
    with torch.npu.stream(side):
        return x, x.exp()  # stream-race


def missing_record_stream(bug):
    side, x = torch.npu.Stream(), torch.ones(3 << 20, device="npu")
    side.wait_stream(torch.npu.current_stream())
    with torch.npu.stream(side):
        total = x.sum()  # other
    if not bug:
        x.record_stream(side)
    del x
    return total, torch.zeros(3 << 20, device="npu")  # stream-race


def empty_tensor_in_recycled_memory(bug):
    torch.ones(1000, device="npu")
    x = torch.empty(1000, device="npu")  # other
    x[: 999 if bug else 1000] = 1
    return x.softmax(0)  # uninitialized-read


def unwritten_elements_outlive_a_copy(bug):
    x = torch.empty(4, device="npu")
    x[:3] = 1
    padded = torch.nn.functional.pad(x, (2, 0))  # other
    return padded[: 6 if bug else 5].exp()  # uninitialized-read


def placeholder_reaches_an_embedding(bug):
    tokens = torch.tensor([1, -1 if bug else 0]).npu()
    return torch.nn.functional.embedding(tokens, torch.ones(4, 3).npu())  # bad-index


def index_equals_the_size(bug):
    indices = torch.tensor([72 if bug else 71]).npu()
    return torch.ones(72).npu().gather(0, indices)  # bad-index


def bf16_viewed_as_fp16(bug):
    x = torch.ones(4, device="npu").bfloat16()  # other
    return (x.view(torch.float16) if bug else x.half()) * 2  # dtype


def gradient_that_nothing_wrote(bug):
    x = torch.ones(5, device="npu", requires_grad=True)
    gradient = torch.empty(5, device="npu")  # other
    if not bug:
        gradient.zero_()
    x.exp().backward(gradient)  # uninitialized-read


def train():
    layer = torch.nn.TransformerEncoderLayer(16, 2, 32, batch_first=True)
    model = torch.nn.Sequential(torch.nn.Embedding(9, 16), layer, torch.nn.Linear(16, 9)).npu()
    optimizer = torch.optim.AdamW(model.parameters())
    for tokens in torch.randint(9, (3, 2, 8)).pin_memory():
        tokens = tokens.to("npu", non_blocking=True)
        loss = torch.nn.functional.cross_entropy(model(tokens).flatten(0, 1), tokens.flatten())
        loss.backward()
        torch.nn.utils.clip_grad_norm_(model.parameters(), 1)
        optimizer.step()
        optimizer.zero_grad()
        print(loss)


PROGRAMS = [
    download_read_before_it_has_arrived,
    event_recorded_before_the_download,
    next_batch_overwrites_a_pending_upload,
    indices_uploaded_on_a_side_stream,
    side_stream_does_not_wait_for_its_input,
    missing_record_stream,
    empty_tensor_in_recycled_memory,
    unwritten_elements_outlive_a_copy,
    placeholder_reaches_an_embedding,
    index_equals_the_size,
    bf16_viewed_as_fp16,
    gradient_that_nothing_wrote,
]

if __name__ == "__main__":
    has_bugs = "bug" in sys.argv
    for program in PROGRAMS:
        with contextlib.suppress(*[RuntimeError] * has_bugs):  # A bad index raises.
            kept = program(has_bugs)
            torch.npu.synchronize()
        torch.npu.synchronize()
    train()
