"""transformers' flash-attention path for NPUs, and torch_npu's own attention, against the CPU."""

import copy
import itertools

import pytest
import small_models
import torch
import torch_npu
from comparing import errors, gradients, moved, on_host
from torch.nn.functional import scaled_dot_product_attention

pytestmark = pytest.mark.usefixtures("stays_on_the_device")
LENGTHS = (70, 1, 19, 33)


def results_of(model, batches, device):
    """The logits of the real tokens, end to end, and the gradients of a sum of them."""
    logits = []
    for batch in moved(batches, device):
        every = model(**batch, use_cache=False).logits
        mask = batch.get("attention_mask")
        logits.append(every.flatten(0, 1) if mask is None else every[mask.bool()])
    output = torch.cat(logits)
    output.float().log_softmax(-1)[:, 0].sum().backward()
    return {"output": on_host(output)} | gradients(model)


def whole(sequences):
    return {"input_ids": torch.stack(sequences)}


def padded(sequences):
    ids = torch.nn.utils.rnn.pad_sequence(sequences, batch_first=True, padding_side="left")
    mask = (ids != 0).long()
    return {
        "input_ids": ids,
        "attention_mask": mask,
        "position_ids": (mask.cumsum(1) - 1).clamp(min=0),
    }


def packed(sequences):
    positions = torch.cat([torch.arange(len(sequence)) for sequence in sequences])
    return {"input_ids": torch.cat(sequences)[None], "position_ids": positions[None]}


@pytest.mark.parametrize("arrange", [whole, padded, packed])
@pytest.mark.parametrize("dtype", [torch.float16, torch.bfloat16], ids=str)
def test_llama_matches_the_cpu(arrange, dtype, monkeypatch):
    """Each sequence runs alone on the CPU, whose error in the same dtype is the yardstick."""
    model = small_models.llama()[0].to(dtype)
    with torch.no_grad():
        for layer in model.model.layers:  # Fresh weights attend evenly, and so hide a wrong mask.
            for parameter in layer.self_attn.parameters():
                parameter *= 8
    sequences = [small_models.words(n) for n in ((33, 33) if arrange is whole else LENGTHS)]
    alone = [whole([sequence]) for sequence in sequences]
    exact = results_of(copy.deepcopy(model).double(), alone, "cpu")
    yardstick = max(errors(results_of(copy.deepcopy(model), alone, "cpu"), exact).values())

    layouts = []

    def observed(*arguments, **options):
        layouts.append(options.get("input_layout") or arguments[4])
        return torch_npu.npu_fusion_attention(*arguments, **options)

    monkeypatch.setattr(
        "transformers.integrations.npu_flash_attention.npu_fusion_attention", observed
    )
    model.npu().set_attn_implementation("flash_attention_2")
    found = errors(results_of(model, [arrange(sequences)], "npu"), exact)
    assert layouts == ["BSND" if arrange is whole else "TND"] * 2
    assert max(found.values()) < 2 * yardstick, found


def with_gradients(function, inputs, dy):
    leaves = [tensor.clone().requires_grad_() for tensor in inputs]
    out = function(*leaves)
    return [on_host(t) for t in (out, *torch.autograd.grad(out, leaves, dy.to(out)))]


@pytest.mark.parametrize("order", ["", "TND"])
def test_packed_sequences_with_sinks(order):
    ends = list(itertools.accumulate(LENGTHS))
    inputs = [*(torch.randn(ends[-1], heads, 16) for heads in (4, 2, 2)), torch.randn(4)]
    sequence = torch.arange(len(LENGTHS)).repeat_interleave(torch.tensor(LENGTHS))
    hidden = (sequence[:, None] != sequence) | torch.ones(ends[-1], ends[-1]).triu(1).bool()

    def plain(query, key, value, sink):
        key, value = (tensor.repeat_interleave(2, 1) for tensor in (key, value))
        scores = torch.einsum("ihd,jhd->hij", query, key).masked_fill(hidden, -torch.inf) / 4
        scores = torch.cat((scores, sink[:, None, None].expand(-1, ends[-1], 1)), -1)
        return torch.einsum("hij,jhd->ihd", scores.softmax(-1)[..., :-1], value)

    def fused(query, key, value, sink):
        causal = torch.ones(2048, 2048, dtype=torch.bool, device="npu").triu(1)
        options = {"actual_seq_qlen": ends, "actual_seq_kvlen": ends, "softmax_layout": order}
        options |= {"atten_mask": causal, "sparse_mode": 3, "scale": 0.25, "sink": sink}
        return torch_npu.npu_fusion_attention(query, key, value, 4, "TND", **options)[0]

    dy = torch.randn(inputs[0].shape)
    torch.testing.assert_close(
        with_gradients(fused, moved(inputs, "npu"), dy),
        with_gradients(plain, [tensor.double() for tensor in inputs], dy),
        rtol=1e-5,
        atol=1e-5,
    )


def test_dropout_drops_the_same_weights_in_both_passes():
    """With the identity for values, the result is the weights, and shows which were dropped."""
    inputs = [
        torch.randn(2, 3, 80, 80),
        torch.randn(2, 3, 80, 80),
        torch.eye(80).repeat(2, 3, 1, 1),
    ]
    dy = torch.randn(2, 3, 80, 80)
    found = with_gradients(
        lambda *tensors: scaled_dot_product_attention(*tensors, dropout_p=0.25),
        moved(inputs, "npu"),
        dy,
    )
    kept = found[0] != 0
    assert kept.double().mean() == pytest.approx(0.75, abs=0.01)
    expected = with_gradients(
        lambda query, key, value: (query @ key.mT / 80**0.5).softmax(-1) * kept / 0.75 @ value,
        [tensor.double() for tensor in inputs],
        dy,
    )
    torch.testing.assert_close(found, expected, rtol=1e-5, atol=1e-5)
