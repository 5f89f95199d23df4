"""A whole model with its tokenizer, loaded without running its code or unpickling unsafely.

Whatever scores, tunes, exports or looks into a model goes through `Model`.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, Self

import torch
from transformers.activations import NewGELUActivation

from conceptatlas.core.errors import ConceptAtlasError
from conceptatlas.embeddings.checkpoint import Checkpoint
from conceptatlas.embeddings.layout import ADAPTER_CONFIG, has_vocabulary, model_folders, names_in
from conceptatlas.embeddings.table import Embeddings, assemble
from conceptatlas.embeddings.tensors import Folder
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
    reserved_positions,
)
from conceptatlas.lm.adapters import Adapter
from conceptatlas.lm.batches import length_batches, padded
from conceptatlas.lm.device import DEVICE, FastProducts, mixed_precision

TYPES = {"F32": torch.float32, "F16": torch.float16, "BF16": torch.bfloat16}
_ADAPTED_AS = {"sequence": "ForSequenceClassification", "tokens": "ForTokenClassification"}
_ADAPTED_AS |= {"spans": "ForQuestionAnswering", "language": "ForLanguageModelling"}


class Description:
    """What is known of a model without loading its weights."""

    adapter: Adapter | None = None
    # A model that was passed in memory has none of these folders.
    folder: Path | None = None
    weights: Path | None = None
    tokenizer_folder: Path | None = None

    def __init__(self, folder: Path) -> None:
        weights, tokenizer = model_folders(folder)
        if not has_vocabulary(names_in(tokenizer)) and has_vocabulary(names_in(folder.parent)):
            tokenizer = folder.parent  # A model in a 'subfolder' can have its tokenizer above it.
        options: dict[str, Any] = {}
        if Adapter.is_in(weights):
            self.adapter = Adapter(weights)
            tokenizer = weights if has_vocabulary(names_in(weights)) else self.adapter.base
            weights = self.adapter.base
            options = {"num_labels": self.adapter.labels} if self.adapter.labels else {}
        if not (weights / "config.json").is_file() or not has_vocabulary(names_in(tokenizer)):
            raise ConceptAtlasError(
                f"{folder} lacks a config.json or a tokenizer, so it cannot run. Save the model "
                "and its tokenizer with save_pretrained, into one folder."
            )
        self.folder, self.weights, self.tokenizer_folder = folder, weights, tokenizer
        self.config = load("AutoConfig", weights, **options)
        refuse_quantised(self.config)
        self.tokenizer = load_tokenizer(tokenizer, config=self.config)
        self.stored_token_count = len(self.tokenizer)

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

    @cached_property
    def longest_input(self) -> int:
        longest = self.tokenizer.model_max_length
        positions = getattr(self.text_config, "max_position_embeddings", None) or -1
        if positions < 0:  # XLNet gives a negative number to say that it has no limit.
            return longest
        if longest >= positions and self.family == "masked":
            positions -= reserved_positions(self.config)
        return min(longest, positions)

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
            (
                token
                for token in known
                if isinstance(token, int) and 0 <= token < len(self.tokenizer)
            ),
            None,
        )


class Model(Description):
    """A model with its weights loaded.

    With ``labels``, it gets a new head to be tuned. Otherwise no weight may be missing.
    If ``head`` is None, it keeps the head that it was saved with.
    """

    device: Any = DEVICE
    was_untied = False

    def __init__(
        self,
        folder: Path,
        head: Head | None = "language",
        labels: int = 0,
        dtype: Any = torch.float32,
    ) -> None:
        super().__init__(folder)
        assert self.weights
        saved_head = head_of(super().architecture)
        head = head or saved_head
        # transformers would keep a tuned head, whose weights have the same names as the new one's.
        drops_head = labels and saved_head in ("sequence", "tokens", "spans")
        if self.adapter:
            self.network = self._adapted(self.adapter, saved_head, dtype)
        elif drops_head:
            self.network = self._load(self.weights, saved_head, 0, dtype)
        else:
            self.network = self._load(self.weights, head, labels, dtype)
        if drops_head or (self.adapter and (head != saved_head or labels)):
            # transformers can change a head only while it loads a model, so this one is reloaded.
            with TemporaryDirectory() as folder_aside:
                (self.network.base_model if drops_head else self.network).save_pretrained(
                    folder_aside
                )
                self.network = self._load(Path(folder_aside), head, labels, dtype)
        _fuse_gelu(self.network)
        self.config = self.network.config

    def _adapted(self, adapter: Adapter, head: Head, dtype: Any) -> Any:
        with _without_adapter(adapter.base) as base:
            return adapter.merged_into(self._load(base, head, 0, dtype, config=self.config))

    def _load(self, folder: Path, head: Head, labels: int, dtype: Any, **options: Any) -> Any:
        options |= {"dtype": dtype, "weights_only": True, "output_loading_info": True}
        options |= {"num_labels": labels, "problem_type": None} if labels else {}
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
    def as_trained(cls, folder: Path, head: Head | None = None) -> Self:
        """Load it with its own head or with ``head``, ready to run in float32."""
        model = cls(folder, head)
        model.network.to(DEVICE).eval()
        return model

    @classmethod
    def as_stored(cls, folder: Path, head: Head | None = None) -> Self:
        """Load it for saving, in a precision that loses none of its stored digits."""
        weights = model_folders(folder)[0]
        types = set() if Adapter.is_in(weights) else {*stored_types(weights).values()}
        return cls(folder, head, dtype=types.pop() if len(types) == 1 else torch.float32)

    @classmethod
    def of(cls, network: Any, tokenizer: Any) -> Self:
        """Take a model that is loaded already, as it is."""
        model = cls.__new__(cls)
        model.network, model.tokenizer, model.config = network, tokenizer, network.config
        model.device = model.table.device
        model._stored_types = {
            name: weight.dtype
            for name, weight in network.named_parameters()
            if weight.is_floating_point()
        }
        return model

    @property
    def architecture(self) -> str:
        kinds = type(self.network).__mro__  # the caller's own class may have any name
        ours = (kind for kind in kinds if kind.__module__.startswith("transformers.models."))
        return next(ours, kinds[0]).__name__

    @property
    def table(self) -> torch.Tensor:
        return self.network.get_input_embeddings().weight

    @property
    def output_layer(self) -> Any:
        return output_layer(self.network)

    @cached_property
    def _stored_types(self) -> dict[str, Any]:
        assert self.weights
        return stored_types(self.weights)

    def stored_type(self, name: str) -> Any:
        """Return the type in which the source holds this weight, or None if that is not known."""
        types = self._stored_types
        if len(distinct := {*types.values()}) == 1:
            return distinct.pop()
        return types.get(name) or types.get(name.removeprefix(f"{self.network.base_model_prefix}."))

    @property
    def table_type(self) -> Any:
        name = next(
            name for name, weight in self.network.named_parameters() if weight is self.table
        )
        return self.stored_type(name) or self.table.dtype

    def round_as_stored(self) -> None:
        """Round the weights as saving does. Only computed ones change, such as a merged LoRA's."""
        for name, weight in self.network.named_parameters():
            if weight.is_floating_point() and self.stored_type(name) not in (None, weight.dtype):
                weight.data.copy_(weight.data.to(self.stored_type(name)))

    @cached_property
    def ignores_padding(self) -> bool:
        """Whether a text gets the same output in a padded batch. FNet's and ConvBERT's do not."""
        if self.config.is_encoder_decoder:
            return True
        if getattr(self.config, "summary_type", None) == "last":  # XLNet reads the last position
            return False
        text, encoder = (*range(5, 10),), self.network.to(self.device).eval().base_model
        with torch.no_grad():
            alone = encoder(**padded([text], self.device))[0][0]
            in_batch = encoder(**padded([text, text + text[:3]], self.device))[0][0]
        return torch.allclose(alone, in_batch[: len(alone)], atol=1e-4 * alone.abs().max().item())

    def embeddings(self, facts: dict[str, Any]) -> Embeddings:
        """Return the table and tokens as they are in memory."""
        vocabulary = loaded_vocabulary(self.tokenizer)
        return assemble(self.table.detach().float().cpu().numpy(), vocabulary, facts)

    def untie_output(self) -> bool:
        """Give the output layer a matrix of its own, and return whether it had shared the table."""
        if (output := self.output_layer) is None:
            raise ConceptAtlasError(
                f"A {self.architecture} with these settings has no output layer of its own, so "
                "its predictions cannot be kept apart from its input table. Choose another model."
            )
        if is_tied := output.weight is self.table:
            output.weight = torch.nn.Parameter(output.weight.detach().clone())
            self.was_untied = True
        return is_tied

    def forward(self, arguments: Mapping[str, Any], use_mixed_precision: bool = False) -> Any:
        on_device = {
            name: value.to(self.device) if torch.is_tensor(value) else value
            for name, value in arguments.items()
        }
        with torch.no_grad(), mixed_precision(use_mixed_precision), FastProducts():
            return self.network.to(self.device).eval()(**on_device)

    def outputs(
        self,
        inputs: Sequence[Any],
        use_mixed_precision: bool = False,
        collate: Callable[[list[Any]], Mapping[str, Any]] = padded,
        length: Callable[[Any], int] = len,
    ) -> Iterator[tuple[list[int], Any]]:
        """Run the inputs, shortest first. Yield each batch's places among them, and its output."""
        for batch in length_batches([*map(length, inputs)], self.ignores_padding):
            arguments = collate([inputs[place] for place in batch])
            yield batch, self.forward(arguments, use_mixed_precision)


def output_layer(network: Any) -> Any:
    """Return the layer with a row for each token, or None. DeBERTa's can be another layer."""
    layer, table = network.get_output_embeddings(), network.get_input_embeddings()
    weight = getattr(layer, "weight", None)
    is_dense = weight is not None and len(weight) == weight.shape[1] != len(table.weight)
    return None if is_dense else layer


def stored_types(folder: Path) -> dict[str, Any]:
    """Return the type of each floating-point tensor in a checkpoint, whatever its config says."""
    tensors = Checkpoint(Folder(folder)).tensors(lambda name: True)
    return {tensor.name: TYPES[tensor.dtype] for tensor in tensors if tensor.dtype in TYPES}


@contextmanager
def _without_adapter(folder: Path) -> Iterator[Path]:
    """Yield a folder of links to all the files except the adapter's config.

    Otherwise transformers would load the adapter that lies beside the weights, without merging it.
    """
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
