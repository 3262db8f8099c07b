"""examples/paged_decode.py gives the tokens of `generate`."""

import runpy
from pathlib import Path

import pytest
import small_models
import torch
import transformers as hf
from test_pretrained import download

pytestmark = pytest.mark.usefixtures("stays_on_the_device")
example = runpy.run_path(str(Path(__file__).parents[2] / "examples/paged_decode.py"))


def check_against_generate(model, prompts, steps):
    options = {"do_sample": False, "max_new_tokens": steps, "eos_token_id": None}
    expected = []
    for ids in (torch.tensor([prompt]) for prompt in prompts):
        tokens = model.generate(ids, attention_mask=torch.ones_like(ids), **options)
        expected.append(tokens[0, -steps:].tolist())
    assert example["decode"](model, prompts, steps) == expected


def test_a_small_llama():
    model = small_models.llama()[0].eval()
    with torch.no_grad():
        for layer in model.model.layers:  # Fresh weights attend evenly, and so hide a wrong key.
            for parameter in layer.self_attn.parameters():
                parameter *= 10
    check_against_generate(model, [small_models.words(n).tolist() for n in (70, 1, 15)], 20)


@pytest.mark.pretrained
def test_smollm():
    model = download(hf.AutoModelForCausalLM, example["MODEL"], dtype=torch.float32)
    tokenizer = download(hf.AutoTokenizer, example["MODEL"])
    questions = (
        "Why is the sky blue?",
        "Hi",
        "Name three rivers in Africa, and say where each ends.",
    )
    check_against_generate(model, [example["as_prompt"](tokenizer, q) for q in questions], 16)
