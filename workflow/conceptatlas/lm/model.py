"""A whole model with its tokenizer, loaded without running its code or unpickling unsafely.

Whatever scores, tunes, exports or looks into a model goes through `Model`.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, Self

import torch
from transformers.activations import NewGELUActivation

from conceptatlas.core.errors import ConceptAtlasError
from conceptatlas.embeddings.layout import ADAPTER_CONFIG, has_vocabulary, model_folders, names_in
from conceptatlas.embeddings.table import Embeddings, assemble
from conceptatlas.embeddings.tokenizer_files import loaded_vocabulary
from conceptatlas.lm.abilities import (
    Family,
    Head,
    auto_class,
    family_of,
    head_of,
    load,
    load_tokenizer,
    refuse_quantised,
)
from conceptatlas.lm.adapters import Adapter
from conceptatlas.lm.batches import length_batches, padded
from conceptatlas.lm.device import DEVICE, mixed_precision

_ADAPTED_AS = {"sequence": "ForSequenceClassification", "tokens": "ForTokenClassification"}
_ADAPTED_AS |= {"spans": "ForQuestionAnswering", "language": "ForLanguageModelling"}


class Description:
    """What is known of a model without loading its weights."""

    adapter: Adapter | None = None

    def __init__(self, folder: Path) -> None:
        self.weights, tokenizer = model_folders(folder)
        if not has_vocabulary(names_in(tokenizer)) and has_vocabulary(names_in(folder.parent)):
            tokenizer = folder.parent  # of a 'subfolder'
        options: dict[str, Any] = {}
        if Adapter.is_in(self.weights):
            self.adapter = Adapter(self.weights)
            is_own = has_vocabulary(names_in(self.weights))
            self.weights, tokenizer = (
                self.adapter.base,
                self.weights if is_own else self.adapter.base,
            )
            options = {"num_labels": self.adapter.labels} if self.adapter.labels else {}
        if not (self.weights / "config.json").is_file() or not has_vocabulary(names_in(tokenizer)):
            raise ConceptAtlasError(
                f"{folder} lacks a config.json or a tokenizer, so it cannot run. Save the model "
                "and its tokenizer with save_pretrained, into one folder."
            )
        self.config = load("AutoConfig", self.weights, **options)
        refuse_quantised(self.config)
        self.tokenizer = load_tokenizer(tokenizer, config=self.config)

    @property
    def text_config(self) -> Any:
        """A vision-language model keeps the settings of its text side apart."""
        return self.config if self.config.is_encoder_decoder else self.config.get_text_config()

    @property
    def family(self) -> Family:
        return family_of(self.config)

    @property
    def architecture(self) -> str:
        if self.adapter and self.adapter.head:
            return f"{self.config.model_type.title()}{_ADAPTED_AS[self.adapter.head]}"
        return next(iter(self.config.architectures or []), "")

    @property
    def trained_head(self) -> Head:
        return head_of(self.architecture)

    @property
    def longest_input(self) -> int:
        longest = self.tokenizer.model_max_length
        return min(longest, getattr(self.text_config, "max_position_embeddings", None) or longest)

    @property
    def start_token(self) -> int | None:
        """What a causal model has seen before a text. Qwen's tokenizer names no such token."""
        known = (
            self.tokenizer.bos_token_id,
            getattr(self.text_config, "bos_token_id", None),
            self.tokenizer.eos_token_id,
            getattr(self.text_config, "eos_token_id", None),
        )
        return next(
            (own for own in known if isinstance(own, int) and 0 <= own < len(self.tokenizer)), None
        )


class Model(Description):
    """With ``labels``, the head is a new one to be tuned. Otherwise no weight may be missing.

    The ``head`` None is the one that it was saved with.
    """

    def __init__(
        self,
        folder: Path,
        head: Head | None = "language",
        labels: int = 0,
        dtype: Any = torch.float32,
    ) -> None:
        super().__init__(folder)
        saved_head = head_of(super().architecture)
        head = head or saved_head
        if self.adapter:
            self.network = self._adapted(self.adapter, saved_head, dtype)
        else:
            self.network = self._load(self.weights, head, labels, dtype)
        if self.adapter and (head != saved_head or labels):
            with TemporaryDirectory() as merged:  # transformers changes a head only as it loads
                self.network.save_pretrained(merged)
                self.network = self._load(Path(merged), head, labels, dtype)
        _fuse_gelu(self.network)
        self.config = self.network.config

    def _adapted(self, adapter: Adapter, head: Head, dtype: Any) -> Any:
        with _without_adapter(self.weights) as base:
            return adapter.merged_into(self._load(base, head, 0, dtype, config=self.config))

    def _load(self, folder: Path, head: Head, labels: int, dtype: Any, **options: Any) -> Any:
        options |= {"dtype": dtype, "weights_only": True, "output_loading_info": True}
        options |= {"num_labels": labels} if labels else {}
        network, report = load(kind := auto_class(self.config, head), folder, **options)
        # Only a classifier of sequences passes anything through a pooler.
        missing = sorted(
            name
            for name in report["missing_keys"]
            if ("pooler" not in name or head == "sequence")
            and not (self.adapter and self.adapter.supplies(name))
        )
        if missing and not labels:
            raise ConceptAtlasError(
                f"{folder} lacks {missing[0]} and {len(missing) - 1} more weights of {kind}, so "
                "its answers would be random. Use the whole, pretrained checkpoint, with its head."
            )
        return network

    @classmethod
    def as_trained(cls, folder: Path) -> Self:
        """Load it with its own head, ready to run."""
        dtype = "auto" if DEVICE == "cuda" else torch.float32
        model = cls(folder, None, dtype=dtype)
        model.network.to(DEVICE).eval()
        return model

    @classmethod
    def as_stored(cls, folder: Path) -> Self:
        """Load it with its own head and precision, for saving."""
        return cls(folder, None, dtype="auto")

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
        vocabulary = loaded_vocabulary(self.tokenizer)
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


@contextmanager
def _without_adapter(folder: Path) -> Iterator[Path]:
    """transformers would load an adapter that lies beside the weights, and not merge it."""
    with TemporaryDirectory() as links:
        for file in folder.iterdir():
            if file.name != ADAPTER_CONFIG:
                (Path(links) / file.name).symlink_to(file.absolute())
        yield Path(links)


def _fuse_gelu(network: Any) -> None:
    """Compute ALBERT's and GPT-2's activation in one kernel. The function is the same."""
    for module in list(network.modules()):
        for name, child in module.named_children():
            if isinstance(child, NewGELUActivation):
                setattr(module, name, torch.nn.GELU(approximate="tanh"))
