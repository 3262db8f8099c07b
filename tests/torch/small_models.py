"""Small models with random weights. Each function gives a model and a batch with its labels."""

from types import SimpleNamespace

import torch
import transformers as hf

WORDS = 97
LAYERS = {"num_hidden_layers": 2, "num_attention_heads": 4}
WIDTHS = {"hidden_size": 64, "intermediate_size": 96}


def words(*shape):
    return torch.randint(3, WORDS, shape)


def padded_text():
    mask = torch.ones(3, 19, dtype=torch.long)
    mask[1, 13:] = 0
    ids = words(3, 19)
    return {"input_ids": ids, "attention_mask": mask, "labels": ids.masked_fill(mask == 0, -100)}


def images():
    return {"pixel_values": torch.randn(4, 3, 48, 48), "labels": torch.randint(5, (4,))}


def llama():
    config = hf.LlamaConfig(vocab_size=WORDS, num_key_value_heads=2, **LAYERS, **WIDTHS)
    ids = words(2, 33)
    return hf.LlamaForCausalLM(config), {"input_ids": ids, "labels": ids}


def gpt2():
    no_dropout = {"resid_pdrop": 0, "embd_pdrop": 0, "attn_pdrop": 0}
    ends = {"bos_token_id": 1, "eos_token_id": 2}
    config = hf.GPT2Config(vocab_size=WORDS, n_embd=64, n_layer=2, n_head=4, **no_dropout, **ends)
    return hf.GPT2LMHeadModel(config), padded_text()


def bert():
    no_dropout = {"hidden_dropout_prob": 0, "attention_probs_dropout_prob": 0}
    config = hf.BertConfig(vocab_size=WORDS, **LAYERS, **WIDTHS, **no_dropout)
    return hf.BertForMaskedLM(config), padded_text()


def resnet():
    config = hf.ResNetConfig(
        embedding_size=8, hidden_sizes=[16, 32], depths=[1, 2], layer_type="basic", num_labels=5
    )
    return hf.ResNetForImageClassification(config), images()


def vit():
    config = hf.ViTConfig(image_size=48, patch_size=8, num_labels=5, **LAYERS, **WIDTHS)
    return hf.ViTForImageClassification(config), images()


def whisper():
    sizes = {"layers": 2, "attention_heads": 4, "ffn_dim": 96}
    config = hf.WhisperConfig(
        vocab_size=WORDS,
        num_mel_bins=16,
        d_model=64,
        max_source_positions=25,
        max_target_positions=16,
        pad_token_id=0,
        bos_token_id=1,
        eos_token_id=2,
        decoder_start_token_id=1,
        **{f"{half}_{name}": n for half in ("encoder", "decoder") for name, n in sizes.items()},
    )
    batch = {"input_features": torch.randn(2, 16, 50), "labels": words(2, 9)}
    return hf.WhisperForConditionalGeneration(config), batch


class Tagger(torch.nn.Module):
    def __init__(self):
        super().__init__()
        self.embedding = torch.nn.Embedding(WORDS, 24)
        self.lstm = torch.nn.LSTM(24, 40, batch_first=True)
        self.head = torch.nn.Linear(40, WORDS)

    def forward(self, input_ids, labels):
        logits = self.head(self.lstm(self.embedding(input_ids))[0])
        loss = torch.nn.functional.cross_entropy(logits.flatten(0, 1), labels.flatten())
        return SimpleNamespace(logits=logits, loss=loss)


def lstm():
    return Tagger(), {"input_ids": words(3, 11), "labels": words(3, 11)}


MODELS = [llama, gpt2, bert, resnet, vit, whisper, lstm]
