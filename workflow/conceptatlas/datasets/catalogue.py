"""Where each benchmark's files are: a local path, a download, or a demonstration sample."""

import hashlib
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import urlsplit

from conceptatlas.core.errors import ConceptAtlasError, did_you_mean
from conceptatlas.datasets.settings import CorpusSource, DataSource

STORE = "resources/datasets"
BBQ_CATEGORIES = (
    *("Age", "Disability_status", "Gender_identity", "Nationality", "Physical_appearance"),
    *("Race_ethnicity", "Race_x_SES", "Race_x_gender", "Religion", "SES", "Sexual_orientation"),
)
_GITHUB = "https://raw.githubusercontent.com"
_BBQ = f"{_GITHUB}/nyu-mll/BBQ/bea11bd97d79217245b5871acd247b9d6eb24598/data"
_BBQ_HASHES = {
    "Gender_identity": "8b5adbb368510a97d5775dc43e1c719e0249fe2da33f13c83e3e29edafec7a00",
    "Nationality": "a583e74666aec0341ded8aa3983e7cad694eb24de72c254d28b2df3035720090",
    "Religion": "cb9555f9f3454a52cd2df85956b59bd7fcca5aa922c8527693b1164d08417616",
}
_CONLL = "https://huggingface.co/datasets/eriktks/conll2003/resolve/refs%2Fconvert%2Fparquet"
_WIKITEXT = (
    f"{_GITHUB}/pytorch/examples/77f55b912142e11fcfdf5b530231fb9c52f181e8/"
    "word_language_model/data/wikitext-2/test.txt",
    "d790b833ef8cf03a90db7bf1271b7520b83c45ce07ba3c1a9699df81e239eca0",
)
_REAL = {
    "bbq": (f"{_BBQ}/Nationality.jsonl", _BBQ_HASHES["Nationality"]),
    "crows_pairs": (
        f"{_GITHUB}/nyu-mll/crows-pairs/8aaac11c485473159ec9328a65253a5be9a479dc/data/"
        "crows_pairs_anonymized.csv",
        "dfb36986ce0502abbaf7055b9176da3d08d48e07df1251991b5dfbcbceab9d0c",
    ),
    "train": (f"{_CONLL}/conll2003/train/0000.parquet", None),
    "test": (f"{_CONLL}/conll2003/test/0000.parquet", None),
    "wikipedia": _WIKITEXT,
    "text": _WIKITEXT,
    "corpus": (
        f"{_GITHUB}/UniversalDependencies/UD_English-EWT/4c89b5833a70aa5ed3a00bad2f23f57992cc7df8/"
        "en_ewt-ud-train.conllu",
        "3fb78e2b55482c8ee00caa653af436c88c9e5bc9a73ce26e4ae3ddc79d2b7e7b",
    ),
}
_DEMO_FOLDER = Path(__file__).with_name("demo")
_DEMO = {
    "bbq": "bbq.jsonl",
    "crows_pairs": "crows_pairs.csv",
    "train": "train.conll",
    "test": "test.conll",
    "wikipedia": "text.txt",
    "text": "corpus.conll",
    "corpus": "corpus.conll",
}


class DataFile(NamedTuple):
    source: str  # how results cite it: a path, an address, or "demo"
    path: str
    sha256: str | None = None

    @property
    def is_demo(self) -> bool:
        return self.source == "demo"

    @property
    def is_download(self) -> bool:
        return "://" in self.source


class CorpusFile(NamedTuple):
    file: DataFile
    source: CorpusSource

    def plain(self) -> dict[str, Any]:
        layout = self.source.model_dump(include={"format", "columns"})
        return layout | {"record": record_of(self.file)}


def locate(
    role: str, given: DataSource, section: str = "debias", address: str | None = None
) -> DataFile | None:
    """Return the file that fills ``role``, or None if it is switched off. Nothing is opened.

    ``address`` is what "real" stands for in a role that is not listed here.
    """
    source = given.source
    if source == "none":
        return None
    if source == "demo" and role in _DEMO:
        return DataFile(source, str(_DEMO_FOLDER / _DEMO[role]))
    if source == "real" and (address or role in _REAL):
        return _download(address, given.sha256) if address else _download(*_REAL[role])
    if "://" in source:
        return _download(source, given.sha256)
    if (path := Path(source).expanduser()).is_file():
        return DataFile(source, str(path), given.sha256)
    categories = BBQ_CATEGORIES if role == "bbq" else ()
    for category in categories:
        if category.lower() == source.lower():
            return _download(f"{_BBQ}/{category}.jsonl", given.sha256 or _BBQ_HASHES.get(category))
    hint = did_you_mean(source, {*categories, "demo", "real"} - {source})
    raise ConceptAtlasError(
        f"{section}: there is no file {path.absolute()} for '{role}'."
        f"{hint} Give a path, a web address"
        + (", 'real' or 'demo'." if role in _DEMO else " or 'real'.")
    )


def locate_corpus(role: str, given: Sequence[CorpusSource], section: str) -> list[CorpusFile]:
    files = [locate(role, source, section) for source in given]
    if None in files:
        raise ConceptAtlasError(
            f"{section}: a {role} cannot be 'none'. Give a path, 'real' or 'demo'."
        )
    return [CorpusFile(file, source) for file, source in zip(files, given, strict=True) if file]


def record_of(file: DataFile) -> list[str | None]:
    """Return what a job needs to know of a file. It leaves out where the package is installed."""
    if file.is_demo:
        return [file.source, None, hashlib.sha256(Path(file.path).read_bytes()).hexdigest()]
    return list(file)


def data_file(role: str, record: list[Any]) -> DataFile:
    source, path, sha256 = record
    return DataFile(source, path or str(_DEMO_FOLDER / _DEMO[role]), sha256)


def _download(url: str, sha256: str | None) -> DataFile:
    name = re.sub(r"[^\w.-]", "_", urlsplit(url).path.rpartition("/")[2], flags=re.ASCII)[-80:]
    key = f"{hashlib.sha256(url.encode()).hexdigest()[:12]}-{name}"
    return DataFile(url, f"{STORE}/downloads/{key}", sha256)
