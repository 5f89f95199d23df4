"""An instruction model in a folder, run by transformers."""

from pathlib import Path

import torch

from conceptatlas.core.errors import ConceptAtlasError
from conceptatlas.evaluation.suggestions import Chat, Message
from conceptatlas.lm.device import DEVICE
from conceptatlas.lm.model import Model

_NEW_TOKENS = 16


def local_chat(folder: Path) -> Chat:
    model = Model(folder, dtype="auto" if DEVICE == "cuda" else torch.float32)
    has_encoder, tokenizer = model.family == "encoder_decoder", model.tokenizer
    if not has_encoder and not tokenizer.chat_template:
        raise ConceptAtlasError(
            f"{folder} has no chat template, so it cannot suggest names. Choose an instruction "
            "model, such as HuggingFaceTB/SmolLM2-135M-Instruct."
        )
    network = model.network.to(DEVICE)

    def chat(messages: list[Message]) -> str:
        if has_encoder:
            prompt = tokenizer(messages[-1]["content"], return_tensors="pt")
        else:
            prompt = tokenizer.apply_chat_template(
                messages,
                add_generation_prompt=True,
                enable_thinking=False,
                return_dict=True,
                return_tensors="pt",
            )
        output = network.generate(**prompt.to(DEVICE), max_new_tokens=_NEW_TOKENS, do_sample=False)
        start = 0 if has_encoder else prompt["input_ids"].shape[1]
        return tokenizer.decode(output[0, start:], skip_special_tokens=True)

    return chat
