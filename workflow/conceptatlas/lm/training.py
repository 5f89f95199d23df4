"""Fine-tuning with transformers' Trainer, in a way that a killed job can resume."""

import hashlib
import json
import logging
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import torch
import transformers
from transformers.trainer_pt_utils import LengthGroupedSampler

from conceptatlas.io.files import remove_scratch, write_whole
from conceptatlas.lm.device import DEVICE, half_type
from conceptatlas.lm.settings import TrainingSettings

logger = logging.getLogger(__name__)

_COMPLETE = "complete"
_WARMUP_SHARE = 0.06

Example = dict[str, Any]


class _Progress(transformers.TrainerCallback):
    """Log the loss, and mark a checkpoint once the last of its files is written."""

    def on_log(self, args: Any, state: Any, control: Any, logs: Any = None, **_: Any) -> None:
        if "loss" in logs:
            logger.info(
                "step %d of %d: loss %.3f", state.global_step, state.max_steps, logs["loss"]
            )

    def on_save(self, args: Any, state: Any, control: Any, **_: Any) -> None:
        write_whole(Path(args.output_dir, f"checkpoint-{state.global_step}", _COMPLETE), b"")


class _BatchesByLength(LengthGroupedSampler):
    """A sampler whose order in each epoch follows from the seed.

    Trainer's default sampler draws from the global generator. After a resume it would shuffle
    anew, and so repeat some sentences and skip others.
    """

    def __init__(self, examples: Sequence[Example], batch_size: int, seed: int) -> None:
        super().__init__(batch_size, lengths=[len(example["input_ids"]) for example in examples])
        self._seed, self._epoch = seed, 0

    def set_epoch(self, epoch: int) -> None:
        self._epoch = epoch

    def __iter__(self) -> Iterator[int]:
        self.generator = torch.Generator().manual_seed(self._seed * 2**20 + self._epoch)
        return super().__iter__()


class _OnOneDevice(transformers.TrainingArguments):
    """With several GPUs in sight, Trainer would multiply the batch size by their number."""

    @property
    def n_gpu(self) -> int:
        return min(1, super().n_gpu)


class _Trainer(transformers.Trainer):
    def _get_train_sampler(self, *_: Any) -> _BatchesByLength:
        return _BatchesByLength(self.train_dataset, self.args.train_batch_size, self.args.seed)


def tune(
    model: Any,
    examples: Sequence[Example],
    collate: Callable[[list[Example]], dict[str, Any]],
    settings: TrainingSettings,
    seed: int,
    work: Path,
) -> None:
    """Tune ``model`` in place. Checkpoints go under ``work``, by a hash of what shapes them."""
    frozen = [name for name, weight in model.named_parameters() if not weight.requires_grad]
    key = hashlib.sha256(json.dumps([settings.plain(), seed, frozen]).encode())
    for example in examples:
        key.update(json.dumps(example, default=lambda array: array.tolist()).encode())
    for tensor in model.state_dict().values():
        key.update(tensor.contiguous().numpy().data)
    checkpoints = work / key.hexdigest()[:16]
    half = half_type() if settings.mixed_precision else None
    logger.info("tuning on %s in %s", DEVICE, half or torch.float32)
    arguments = _OnOneDevice(
        output_dir=str(checkpoints),
        num_train_epochs=settings.epochs,
        per_device_train_batch_size=settings.batch_size,
        learning_rate=settings.learning_rate,
        warmup_steps=_WARMUP_SHARE,
        use_cpu=DEVICE == "cpu",
        bf16=half == torch.bfloat16,
        fp16=half == torch.float16,
        seed=seed,
        save_steps=settings.checkpoint_steps,
        save_total_limit=2,
        logging_steps=0.1,
        report_to="none",
        disable_tqdm=True,
        dataloader_pin_memory=DEVICE == "cuda",
    )
    trainer = _Trainer(model, arguments, collate, train_dataset=examples, callbacks=[_Progress()])
    trainer.remove_callback(transformers.PrinterCallback)
    trainer.train(resume_from_checkpoint=_last_complete(checkpoints))


def remove_checkpoints(work: Path) -> None:
    """Remove what `tune` has left under ``work``, once its result is stored."""
    for folder in work.glob("[0-9a-f]" * 16):
        remove_scratch(folder)
    with suppress(OSError):
        work.rmdir()


def _last_complete(checkpoints: Path) -> str | None:
    complete = []
    for folder in checkpoints.glob("checkpoint-*"):
        # A job that is killed while it deletes a checkpoint can leave that one marked as complete.
        # This does no harm, because a later checkpoint is then whole and is the one resumed.
        if (folder / _COMPLETE).is_file():
            complete.append((int(folder.name.partition("-")[2]), str(folder)))
        else:
            remove_scratch(folder)
    if not complete:
        return None
    logger.info("resuming from step %d", max(complete)[0])
    return max(complete)[1]
