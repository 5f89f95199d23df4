"""An instruction model in a folder, run by transformers."""

from pathlib import Path

import torch

from conceptatlas.embeddings.pretrained import DEVICE, family_of, load, load_language_model
from conceptatlas.errors import ConceptAtlasError
from conceptatlas.evaluation.suggestions import Chat, Message

_NEW_TOKENS = 16


def local_chat(folder: Path) -> Chat:
    has_encoder, tokenizer = family_of(folder) == "encoder_decoder", load("AutoTokenizer", folder)
    if not has_encoder and not tokenizer.chat_template:
        raise ConceptAtlasError(
            f"{folder} has no chat template, so it cannot suggest names. Choose an instruction "
            "model, such as HuggingFaceTB/SmolLM2-135M-Instruct."
        )
    model = load_language_model(folder, "auto" if DEVICE == "cuda" else torch.float32).to(DEVICE)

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
        output = model.generate(**prompt.to(DEVICE), max_new_tokens=_NEW_TOKENS, do_sample=False)
        start = 0 if has_encoder else prompt["input_ids"].shape[1]
        return tokenizer.decode(output[0, start:], skip_special_tokens=True)

    return chat
