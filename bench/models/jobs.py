"""The models, with random weights, and one step of the work that each is timed on."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import torch
import transformers as hf

Step = Callable[[], torch.Tensor]


@dataclass(frozen=True)
class Setting:
    device: str
    dtype: torch.dtype
    compiled: bool = False
    channels_last: bool = False


@dataclass(frozen=True)
class Job:
    name: str
    size: str
    model: Callable[[], Any]
    batch: Callable[[], dict[str, torch.Tensor]]
    step: Callable[[Any, dict[str, torch.Tensor], Setting], Step]
    convolves: bool = False

    def prepare(self, model: Any, setting: Setting) -> Step:
        """Takes the model over. The step returns its logits or its loss."""
        torch.manual_seed(1)
        batch = {name: tensor.to(setting.device) for name, tensor in self.batch().items()}
        model = model.to(setting.device)
        if setting.channels_last:
            model = model.to(memory_format=torch.channels_last)
            batch["pixel_values"] = batch["pixel_values"].to(memory_format=torch.channels_last)
        return self.step(model, batch, setting)


def _forward(model: Any, setting: Setting) -> Any:
    if not setting.compiled:
        return model
    return torch.compile(model, dynamic=False, options={"freezing": not model.training})


def _infer(model: Any, batch: dict[str, torch.Tensor], setting: Setting) -> Step:
    forward = _forward(model.eval().to(setting.dtype), setting)
    cast = {k: t.to(setting.dtype) if t.is_floating_point() else t for k, t in batch.items()}
    return torch.no_grad()(lambda: forward(**cast).logits)


def _decode(model: Any, batch: dict[str, torch.Tensor], setting: Setting) -> Step:
    forward = _forward(model.eval().to(setting.dtype), setting)
    with torch.no_grad():
        cache = model(**batch, logits_to_keep=1).past_key_values
    token = batch["input_ids"][:, :1]

    @torch.no_grad()
    def step() -> torch.Tensor:
        logits: torch.Tensor = forward(input_ids=token, past_key_values=cache).logits
        cache.crop(-1)
        return logits

    return step


def _train(model: Any, batch: dict[str, torch.Tensor], setting: Setting) -> Step:
    forward = _forward(model.train(), setting)
    optimizer = torch.optim.AdamW(model.parameters(), lr=1e-5, fused=True)

    def step() -> torch.Tensor:
        with torch.autocast(setting.device, torch.bfloat16, setting.dtype == torch.bfloat16):
            loss: torch.Tensor = forward(**batch).loss
        torch.autograd.backward(loss)
        optimizer.step()
        optimizer.zero_grad()
        return loss.detach()

    return step


def _words(*shape: int, labelled: bool = False) -> Callable[[], dict[str, torch.Tensor]]:
    return lambda: dict.fromkeys(
        ["input_ids", *["labels"] * labelled], torch.randint(30_000, shape)
    )


def _images(count: int, labelled: bool = False) -> Callable[[], dict[str, torch.Tensor]]:
    return lambda: {
        "pixel_values": torch.randn(count, 3, 224, 224),
        **({"labels": torch.randint(1000, (count,))} if labelled else {}),
    }


def _classifier(kind: str, **settings: Any) -> Callable[[], Any]:
    auto = "Sequence" if kind == "bert" else "Image"
    config = hf.AutoConfig.for_model(kind, num_labels=1000, **settings)
    return lambda: getattr(hf, f"AutoModelFor{auto}Classification").from_config(config)


def _language_model(kind: str, **settings: Any) -> Callable[[], Any]:
    return lambda: hf.AutoModelForCausalLM.from_config(hf.AutoConfig.for_model(kind, **settings))


_SMOLLM2 = _language_model(
    "llama",
    vocab_size=49152,
    hidden_size=576,
    intermediate_size=1536,
    num_hidden_layers=30,
    num_attention_heads=9,
    num_key_value_heads=3,
    tie_word_embeddings=True,
)
_RESNET18 = _classifier(
    "resnet", layer_type="basic", depths=[2] * 4, hidden_sizes=[64, 128, 256, 512]
)

JOBS = [
    Job("BERT-base", "4 x 128 tokens", _classifier("bert"), _words(4, 128), _infer),
    Job("ViT-base", "2 images", _classifier("vit"), _images(2), _infer),
    Job("ResNet-50", "8 images", _classifier("resnet"), _images(8), _infer, True),
    Job("MobileNetV2", "8 images", _classifier("mobilenet_v2"), _images(8), _infer, True),
    Job("SmolLM2-135M prefill", "256 tokens", _SMOLLM2, _words(1, 256), _infer),
    Job("SmolLM2-135M decode", "1 token after 128", _SMOLLM2, _words(1, 128), _decode),
    Job(
        "GPT-2 training", "2 x 128", _language_model("gpt2"), _words(2, 128, labelled=True), _train
    ),
    Job("ResNet-18 training", "8 images", _RESNET18, _images(8, labelled=True), _train, True),
]
