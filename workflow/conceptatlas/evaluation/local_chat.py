"""An instruction model in a folder, run by transformers."""

from pathlib import Path

from conceptatlas.errors import ConceptAtlasError
from conceptatlas.evaluation.suggestions import Chat, Message

_NEW_TOKENS = 16


def local_chat(folder: Path, threads: int) -> Chat:
    try:
        import torch
        import transformers
    except ImportError as error:
        raise ConceptAtlasError(
            f"A local naming model cannot run ({error}). Install conceptatlas with its 'models' "
            "extra, or set naming.url."
        ) from error
    torch.set_num_threads(threads)
    transformers.logging.disable_progress_bar()
    safely = {"local_files_only": True, "trust_remote_code": False}
    try:
        has_decoder = transformers.AutoConfig.from_pretrained(folder, **safely).is_encoder_decoder
        kind = (
            transformers.AutoModelForSeq2SeqLM if has_decoder else transformers.AutoModelForCausalLM
        )
        tokenizer = transformers.AutoTokenizer.from_pretrained(folder, **safely)
        if not has_decoder and not tokenizer.chat_template:
            raise ValueError("it has no chat template")
        on_gpu = torch.cuda.is_available()
        dtype = "auto" if on_gpu else torch.float32
        model = kind.from_pretrained(folder, weights_only=True, dtype=dtype, **safely)
    except (OSError, ValueError) as error:
        raise ConceptAtlasError(
            f"{folder} cannot suggest names: {error}. Choose an instruction model with "
            "no code of its own, such as "
            "HuggingFaceTB/SmolLM2-135M-Instruct."
        ) from error
    model.to("cuda" if on_gpu else "cpu")

    def chat(messages: list[Message]) -> str:
        if has_decoder:
            prompt = tokenizer(messages[-1]["content"], return_tensors="pt")
        else:
            prompt = tokenizer.apply_chat_template(
                messages,
                add_generation_prompt=True,
                enable_thinking=False,
                return_dict=True,
                return_tensors="pt",
            )
        output = model.generate(
            **prompt.to(model.device), max_new_tokens=_NEW_TOKENS, do_sample=False
        )
        start = 0 if has_decoder else prompt["input_ids"].shape[1]
        return tokenizer.decode(output[0, start:], skip_special_tokens=True)

    return chat
