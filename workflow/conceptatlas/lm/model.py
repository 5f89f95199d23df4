"""A whole model with its tokenizer, loaded without running its code or unpickling unsafely.

Whatever scores, tunes, exports or looks into a model goes through `Model`.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, Literal, Self

import torch
import transformers
from transformers.activations import NewGELUActivation

from conceptatlas.core.errors import ConceptAtlasError
from conceptatlas.embeddings.table import Embeddings, assemble
from conceptatlas.embeddings.tokenizer_files import read_tokenizer
from conceptatlas.lm.batches import length_batches, padded
from conceptatlas.lm.device import DEVICE, mixed_precision

Head = Literal["language", "none", "tokens", "sequence", "spans"]

_HEADS = {
    "masked": "AutoModelForMaskedLM",
    "causal": "AutoModelForCausalLM",
    "encoder_decoder": "AutoModelForSeq2SeqLM",
    "none": "AutoModel",
    "tokens": "AutoModelForTokenClassification",
    "sequence": "AutoModelForSequenceClassification",
    "spans": "AutoModelForQuestionAnswering",
}
_SAVED_HEADS: dict[str, Head] = {
    "ForSequenceClassification": "sequence",
    "ForTokenClassification": "tokens",
    "ForQuestionAnswering": "spans",
    "ForMultipleChoice": "spans",
    "LMHeadModel": "language",
    "MarianMTModel": "language",
    "Model": "none",
}

transformers.logging.set_verbosity_error()
transformers.logging.disable_progress_bar()


class Description:
    """What is known of a model without loading its weights."""

    def __init__(self, folder: Path) -> None:
        self.config, self.tokenizer = load("AutoConfig", folder), load("AutoTokenizer", folder)

    @property
    def family(self) -> Literal["masked", "causal", "encoder_decoder"]:
        if self.config.is_encoder_decoder:
            return "encoder_decoder"
        is_masked = type(self.config) in transformers.MODEL_FOR_MASKED_LM_MAPPING
        return "masked" if is_masked and not getattr(self.config, "is_decoder", False) else "causal"

    @property
    def architecture(self) -> str:
        return next(iter(self.config.architectures or []), "")

    @property
    def trained_head(self) -> Head:
        """The head that the checkpoint was saved with. An old one that names none has its own."""
        ending = next((end for end in _SAVED_HEADS if self.architecture.endswith(end)), None)
        return _SAVED_HEADS[ending] if ending else "language"

    @property
    def longest_input(self) -> int:
        longest = self.tokenizer.model_max_length
        return min(longest, getattr(self.config, "max_position_embeddings", None) or longest)


class Model(Description):
    """With ``labels``, the head is a new one to be tuned. Otherwise no weight may be missing."""

    def __init__(
        self, folder: Path, head: Head = "language", labels: int = 0, dtype: Any = torch.float32
    ) -> None:
        super().__init__(folder)
        options = {"dtype": dtype, "weights_only": True, "output_loading_info": True}
        options |= {"num_labels": labels} if labels else {}
        kind = _HEADS[self.family if head == "language" else head]
        self.network, report = load(kind, folder, **options)
        # Only a classifier of sequences passes anything through a pooler.
        missing = sorted(
            name for name in report["missing_keys"] if "pooler" not in name or head == "sequence"
        )
        if missing and not labels:
            raise ConceptAtlasError(
                f"{folder} lacks {missing[0]} and {len(missing) - 1} more weights of {kind}, so "
                "its answers would be random. Use the whole, pretrained checkpoint, with its head."
            )
        _fuse_gelu(self.network)
        self.config = self.network.config

    @classmethod
    def as_trained(cls, folder: Path) -> Self:
        """Load it with its own head, ready to run."""
        dtype = "auto" if DEVICE == "cuda" else torch.float32
        model = cls(folder, Description(folder).trained_head, dtype=dtype)
        model.network.to(DEVICE).eval()
        return model

    @classmethod
    def as_stored(cls, folder: Path) -> Self:
        """Load it with its own head and precision, for saving."""
        return cls(folder, Description(folder).trained_head, dtype="auto")

    @classmethod
    def of(cls, network: Any, tokenizer: Any) -> Self:
        """Take a model that is loaded already, as it is."""
        model = cls.__new__(cls)
        model.network, model.tokenizer, model.config = network, tokenizer, network.config
        return model

    @property
    def architecture(self) -> str:
        kinds = type(self.network).__mro__  # the caller's own class may have any name
        ours = (kind for kind in kinds if kind.__module__.startswith("transformers.models."))
        return next(ours, kinds[0]).__name__

    @property
    def table(self) -> torch.Tensor:
        return self.network.get_input_embeddings().weight

    def embeddings(self, facts: dict[str, Any]) -> Embeddings:
        """Return the table and tokens as they are in memory."""
        with TemporaryDirectory() as folder:
            self.tokenizer.save_pretrained(folder)
            vocabulary = read_tokenizer(Path(folder), None)
        return assemble(self.table.detach().float().cpu().numpy(), vocabulary, facts)

    def untie_output(self) -> bool:
        """Give the output layer a matrix of its own, and return whether it had shared the table."""
        output = self.network.get_output_embeddings()
        if is_tied := output.weight is self.table:
            output.weight = torch.nn.Parameter(output.weight.detach().clone())
        return is_tied

    def forward(self, arguments: Mapping[str, Any], use_mixed_precision: bool = False) -> Any:
        with torch.no_grad(), mixed_precision(use_mixed_precision):
            return self.network.to(DEVICE).eval()(**arguments)

    def outputs(
        self,
        inputs: Sequence[Any],
        use_mixed_precision: bool = False,
        collate: Callable[[list[Any]], Mapping[str, Any]] = padded,
        length: Callable[[Any], int] = len,
    ) -> Iterator[tuple[list[int], Any]]:
        """Run the inputs, shortest first. Yield each batch's places among them, and its output."""
        for batch in length_batches([*map(length, inputs)]):
            arguments = collate([inputs[place] for place in batch])
            yield batch, self.forward(arguments, use_mixed_precision)


def load(kind: str, folder: Path, **options: Any) -> Any:
    """Call ``from_pretrained`` on the transformers class named ``kind``."""
    try:
        return getattr(transformers, kind).from_pretrained(
            folder, local_files_only=True, trust_remote_code=False, **options
        )
    except (OSError, ValueError, RuntimeError) as error:
        raise ConceptAtlasError(
            f"transformers cannot load {folder} as {kind}: {str(error).splitlines()[0]} "
            "Choose a whole model of a kind that transformers knows, with no code of its own."
        ) from error


def _fuse_gelu(network: Any) -> None:
    """Compute ALBERT's and GPT-2's activation in one kernel. The function is the same."""
    for module in list(network.modules()):
        for name, child in module.named_children():
            if isinstance(child, NewGELUActivation):
                setattr(module, name, torch.nn.GELU(approximate="tanh"))
