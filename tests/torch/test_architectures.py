"""Builds transformers' architectures small, and compares outputs and gradients with the CPU."""

import ast
import copy
from pathlib import Path

import pytest
import torch
import transformers as hf
from comparing import ClientsGelu, errors, gradients, moved, on_host
from torch.utils._pytree import tree_leaves

# Every configuration that has one of these settings gets its value.
SMALL = {
    32: "hidden_size d_model n_embd dim emb_dim embed_dim embedding_size word_embed_proj_dim "
    "pooler_hidden_size",
    48: "intermediate_size ffn_dim d_ff n_inner hidden_dim encoder_ffn_dim decoder_ffn_dim "
    "ffn_hidden_size moe_intermediate_size shared_expert_intermediate_size",
    2: "num_hidden_layers num_layers n_layer n_layers encoder_layers decoder_layers "
    "num_decoder_layers num_experts_per_tok",
    4: "num_attention_heads num_key_value_heads num_heads n_head n_heads encoder_attention_heads "
    "decoder_attention_heads num_experts num_local_experts rotary_dim",
    8: "head_dim d_kv",
    99: "vocab_size",
    1: "pad_token_id",
}
SMALL_IMAGES = {"image_size": 64}


def listed():
    """Each line of architectures.txt: a model type, a mark if CI runs it, and its own settings."""
    for line in Path(__file__).with_name("architectures.txt").read_text().splitlines():
        entry, _, cause = line.partition("#")
        if not entry.strip():
            continue
        name, *settings = entry.split()
        marks = [] if name.endswith("*") else [pytest.mark.exhaustive]
        marks += [pytest.mark.xfail(reason=cause)] if cause else []
        own = {
            key: ast.literal_eval(text)
            for key, text in (setting.split("=") for setting in settings)
        }
        yield pytest.param(name.rstrip("*"), own, id=name.rstrip("*"), marks=marks)


def small_model(name, own):
    defaults = hf.AutoConfig.for_model(name).to_dict()
    small = {key: value for value, keys in SMALL.items() for key in keys.split()} | SMALL_IMAGES
    chosen = {k: v for k, v in small.items() if isinstance(defaults.get(k), int)}
    return hf.AutoModel.from_config(hf.AutoConfig.for_model(name, **chosen | own)).float().eval()


def inputs_for(model):
    if model.main_input_name == "pixel_values":
        return {"pixel_values": torch.randn(2, 3, 64, 64)}
    if model.main_input_name == "input_values":
        return {"input_values": torch.randn(2, 2000)}
    ids, mask = torch.randint(3, 99, (2, 12)), torch.ones(2, 12, dtype=torch.long)
    mask[1, 9:] = 0
    decoded = {"decoder_input_ids": ids[:, :7]} if model.config.is_encoder_decoder else {}
    return {"input_ids": ids, "attention_mask": mask, **decoded}


def results_on(device, model, inputs):
    model = copy.deepcopy(model).to(device)
    with ClientsGelu():
        output = next(t for t in tree_leaves(model(**moved(inputs, device))) if t.requires_grad)
    weights = torch.randn(output.shape, generator=torch.Generator().manual_seed(0))
    output.backward(weights.to(device))
    return {"output": on_host(output)} | gradients(model)


@pytest.mark.parametrize(("name", "own"), list(listed()))
def test_architecture(name, own):
    model = small_model(name, own)
    inputs = inputs_for(model)
    exact = results_on("cpu", model, inputs)
    assert len(exact) > 1
    found = errors(results_on("npu", model, inputs), exact)
    assert {name: error for name, error in found.items() if not error < 1e-3} == {}
