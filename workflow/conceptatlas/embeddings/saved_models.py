"""The folder of a model that conceptatlas has saved: what it may replace, and what it records."""

from pathlib import Path

from conceptatlas.core.errors import ConceptAtlasError
from conceptatlas.embeddings.layout import NEEDED_TO_RUN, WEIGHTS_FILE, companions_in
from conceptatlas.io.ownership import manifest_of, read_record, refuse_to_lose, unchanged

RECORD, CARD, REPAIR = "conceptatlas_edit.json", "README.md", "repair"


def files_at_stake(target: Path, written: dict[Path, str], source: Path | None = None) -> set[Path]:
    """Return the files that saving would replace, or that would load with the saved model.

    ``written`` has those of an earlier save. Beside them, a user's notes and checkpoints may stay.
    """
    present = [path for path in target.glob("[!.]*") if written == {} or not path.is_dir()]
    if written:
        present = [path for path in present if _belongs_to_a_model(path.name)]
    copies = companions_in(source) if source else []
    return {*written, *present, *(target / name for name in copies)}


def refuse_to_overwrite(target: Path, source: Path | None, is_repair: bool = False) -> None:
    """Raise now what saving into ``target`` would raise after the work."""
    if target.exists() and not target.is_dir():
        raise ConceptAtlasError(f"{target} is a file. Give a new folder.")
    if source and target.resolve() == source.resolve():
        raise ConceptAtlasError(
            f"{target} holds the source model, which would be lost. Give a new folder."
        )
    written = manifest_of(target)
    refuse_to_lose(files_at_stake(target, written, source), unchanged(written), "give a new folder")
    if (record := read_record(target / RECORD)) and (record.get("method") == REPAIR) != is_repair:
        held = "an edited" if is_repair else "a repaired"
        raise ConceptAtlasError(
            f"{target} holds {held} model, which would be lost. Give a new folder."
        )


def _belongs_to_a_model(name: str) -> bool:
    is_loaded = NEEDED_TO_RUN.fullmatch(name) or WEIGHTS_FILE.fullmatch(name)
    return name in (RECORD, CARD) or (bool(is_loaded) and name != "training_args.bin")
