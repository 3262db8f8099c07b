"""Decodes a batch of prompts of unequal length from a paged cache, as a serving engine does.

    foothill run python examples/paged_decode.py "Why is the sky blue?" "Name three rivers."

The prompts lie end to end, with no padding. Each step stores its keys and values in pages, and
attends to all that the pages hold.
"""

import itertools
import sys
from typing import Any

import torch
import torch_npu
import transformers

MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
PAGE_SIZE = 16
LOWER_CAUSAL = 3


class PagedCache:
    """The keys and values of every layer, in pages that sequences take as they grow."""

    def __init__(self, model: transformers.PreTrainedModel, sequences: int, pages: int) -> None:
        config = model.config
        shape = (config.num_hidden_layers, 2, pages, PAGE_SIZE, config.num_key_value_heads)
        self.layers = torch.zeros(*shape, config.head_dim, dtype=model.dtype, device="npu")
        self.causal = torch.ones(2048, 2048, dtype=torch.bool, device="npu").triu(1)
        self.free = list(range(pages))
        self.pages: list[list[int]] = [[] for _ in range(sequences)]
        self.lengths = [0] * sequences

    def extend(self, counts: list[int]) -> list[int]:
        """Makes room for so many more tokens of each sequence, and returns their positions."""
        positions, slots = [], []
        for index, (pages, count) in enumerate(zip(self.pages, counts, strict=True)):
            for position in range(self.lengths[index], self.lengths[index] + count):
                if position % PAGE_SIZE == 0:
                    pages.append(self.free.pop())
                positions.append(position)
                slots.append(pages[-1] * PAGE_SIZE + position % PAGE_SIZE)
            self.lengths[index] += count
        width = max(map(len, self.pages))
        table = [pages + [0] * (width - len(pages)) for pages in self.pages]
        self.table = torch.tensor(table, dtype=torch.int32, device="npu")
        self.slots = torch.tensor(slots, dtype=torch.int32, device="npu")
        self.ends = list(itertools.accumulate(counts))
        return positions


def paged_attention(
    module: Any,
    query: torch.Tensor,
    key: torch.Tensor,
    value: torch.Tensor,
    _mask: None,
    *,
    scaling: float,
    paged: PagedCache,
    **_: object,
) -> tuple[torch.Tensor, None]:
    """transformers passes [1, heads, tokens, size], and expects the heads after the tokens."""
    query, key, value = (tensor[0].transpose(0, 1) for tensor in (query, key, value))
    keys, values = paged.layers[module.layer_idx]
    torch_npu.npu_scatter_pa_kv_cache(key, value, keys, values, paged.slots, cache_mode="Norm")
    out, _lse = torch_npu.npu_fused_infer_attention_score(
        query,
        keys.flatten(2),
        values.flatten(2),
        block_table=paged.table,
        block_size=PAGE_SIZE,
        actual_seq_lengths=paged.ends,
        actual_seq_lengths_kv=paged.lengths,
        atten_mask=paged.causal,
        sparse_mode=LOWER_CAUSAL,
        input_layout="TND",
        num_heads=query.shape[1],
        num_key_value_heads=key.shape[1],
        scale=scaling,
    )
    return out[None], None


@torch.no_grad()
def decode(
    model: transformers.PreTrainedModel, prompts: list[list[int]], steps: int
) -> list[list[int]]:
    """The most likely next tokens of each prompt. It moves the model to the NPU."""
    transformers.AttentionInterface.register("npu_paged", paged_attention)
    model.to("npu").set_attn_implementation("npu_paged")
    pages = sum((len(prompt) + steps) // PAGE_SIZE + 1 for prompt in prompts)
    cache = PagedCache(model, len(prompts), pages)
    pending, history = prompts, []
    for _ in range(steps):
        positions = cache.extend([len(tokens) for tokens in pending])
        logits = model(
            torch.tensor([list(itertools.chain(*pending))], device="npu"),
            position_ids=torch.tensor([positions], device="npu"),
            logits_to_keep=torch.tensor(cache.ends, device="npu") - 1,
            use_cache=False,
            paged=cache,
        ).logits
        history.append(logits[0].argmax(-1).tolist())
        pending = [[token] for token in history[-1]]
    return [list(tokens) for tokens in zip(*history, strict=True)]


def as_prompt(tokenizer: transformers.PreTrainedTokenizerBase, question: str) -> list[int]:
    chat = [{"role": "user", "content": question}]
    encoded = tokenizer.apply_chat_template(chat, add_generation_prompt=True, return_dict=True)
    return list(encoded["input_ids"])


def main() -> None:
    questions = sys.argv[1:] or ["Why is the sky blue?", "Name three rivers in Africa, briefly."]
    tokenizer = transformers.AutoTokenizer.from_pretrained(MODEL)
    model = transformers.AutoModelForCausalLM.from_pretrained(MODEL, dtype=torch.float32)
    answers = decode(model, [as_prompt(tokenizer, question) for question in questions], 48)
    for question, tokens in zip(questions, answers, strict=True):
        answer = itertools.takewhile(lambda token: token != tokenizer.eos_token_id, tokens)
        print(f"{question}\n{tokenizer.decode(list(answer))}\n")


if __name__ == "__main__":
    main()
