"""Models with real weights give the CPU's answers."""

import copy

import pytest
import torch
import transformers as hf
from comparing import ClientsGelu, moved

pytestmark = [pytest.mark.pretrained, pytest.mark.usefixtures("stays_on_the_device")]
SMOLLM = "HuggingFaceTB/SmolLM2-135M-Instruct"


def download(kind, name, **options):
    try:
        return kind.from_pretrained(name, **options)
    except OSError as error:
        pytest.skip(f"{name} cannot be downloaded: {error}")


def tokens_on_each_device(model, inputs, count):
    options = {"do_sample": False, "max_new_tokens": count, "min_new_tokens": count}
    return [model.to(d).generate(**moved(inputs, d), **options).tolist() for d in ("cpu", "npu")]


def test_smollm_generates_the_cpus_tokens():
    model = download(hf.AutoModelForCausalLM, SMOLLM, dtype=torch.float32)
    chat = [{"role": "user", "content": "Why is the sky blue?"}]
    inputs = download(hf.AutoTokenizer, SMOLLM).apply_chat_template(
        chat, add_generation_prompt=True, return_tensors="pt", return_dict=True
    )
    expected, tokens = tokens_on_each_device(model, dict(inputs), 32)
    assert tokens == expected


def test_whisper_gives_the_cpus_tokens():
    model = download(hf.WhisperForConditionalGeneration, "openai/whisper-tiny")
    time = torch.arange(48_000) / 16_000
    chirps = torch.sin(2 * torch.pi * (200 + 150 * time) * time) * torch.sin(9 * time) ** 2
    extract = download(hf.WhisperFeatureExtractor, "openai/whisper-tiny")
    inputs = extract(chirps.numpy(), sampling_rate=16_000, return_tensors="pt")
    expected, tokens = tokens_on_each_device(model, dict(inputs), 12)
    assert tokens == expected


@pytest.mark.parametrize("name", ["microsoft/resnet-50", "google/vit-base-patch16-224"])
@torch.no_grad()
def test_classifiers_give_the_cpus_top_five(name):
    model = download(hf.AutoModelForImageClassification, name)
    image = torch.nn.functional.interpolate(torch.randn(1, 3, 14, 14), 224, mode="bicubic")
    with ClientsGelu():
        expected = model(image).logits
    logits = model.npu()(image.npu()).logits
    assert logits.topk(5).indices.tolist() == expected.topk(5).indices.tolist()
    torch.testing.assert_close(logits.cpu(), expected, rtol=0, atol=1e-3)


def test_trainer_fine_tunes_and_resumes_as_the_cpu_does(tmp_path):
    name, no_dropout = "distilbert/distilgpt2", {"resid_pdrop": 0, "embd_pdrop": 0, "attn_pdrop": 0}
    model = download(hf.AutoModelForCausalLM, name, n_layer=2, **no_dropout)
    tokenize = download(hf.AutoTokenizer, name)
    texts = [
        tokenize(f"The foothill numbered {n} lies below the peak.").input_ids for n in range(4)
    ]
    examples = [{"input_ids": ids, "labels": ids} for ids in texts]

    def losses(folder, cpu, resume=None):
        arguments = hf.TrainingArguments(
            tmp_path / folder,
            use_cpu=cpu,
            max_steps=4,
            per_device_train_batch_size=2,
            learning_rate=2e-4,
            logging_steps=1,
            save_steps=2,
            save_strategy="no" if cpu or resume else "steps",
            report_to=[],
            disable_tqdm=True,
        )
        trainer = hf.Trainer(copy.deepcopy(model), arguments, train_dataset=examples)
        trainer.train(resume_from_checkpoint=resume)
        assert trainer.model.device.type == ("cpu" if cpu else "npu")
        return [entry["loss"] for entry in trainer.state.log_history if "loss" in entry]

    whole = losses("whole", cpu=False)
    assert whole[-1] < 0.8 * whole[0]
    assert losses("resumed", cpu=False, resume=str(tmp_path / "whole/checkpoint-2")) == whole
    assert whole == pytest.approx(losses("cpu", cpu=True), rel=1e-3)
