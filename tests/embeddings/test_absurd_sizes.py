"""A header that claims far more than its file holds is refused before anything is allocated."""

import io
import json
import struct
import tracemalloc
import zipfile

import numpy as np
import pytest
import torch

from conceptatlas import ConceptAtlasError, load_embeddings
from samples import TABLE, words, write_tokenizer

WIDTH = 512


def npy_header(rows):
    stream = io.BytesIO()
    description = {"descr": "<f4", "fortran_order": False, "shape": (rows, WIDTH)}
    np.lib.format.write_array_header_1_0(stream, description)
    return stream.getvalue()


def write_safetensors(folder, rows):
    entry = {"dtype": "F32", "shape": [rows, WIDTH], "data_offsets": [0, 4 * rows * WIDTH]}
    header = json.dumps({TABLE: entry}).encode()
    (folder / "model.safetensors").write_bytes(len(header).to_bytes(8, "little") + header)
    return folder


def write_long_header(folder, rows):
    (folder / "model.safetensors").write_bytes((rows * WIDTH).to_bytes(8, "little") + b"{}")
    return folder


def write_torch(folder, rows):
    torch.save({TABLE: torch.ones(771, WIDTH)}, folder / "small.pt")
    with (
        zipfile.ZipFile(folder / "small.pt") as small,
        zipfile.ZipFile(folder / "pytorch_model.bin", "w") as claimed,
    ):
        for name in small.namelist():
            content = small.read(name)
            if name.endswith("data.pkl"):  # the pickle's 771 becomes the claim
                content = content.replace(b"M\x03\x03", b"\x8a\x08" + struct.pack("<q", rows))
            claimed.writestr(name, content)
    return folder


def write_npy(folder, rows):
    (folder / "table.npy").write_bytes(npy_header(rows))
    return folder / "table.npy"


def write_npz(folder, rows):
    with zipfile.ZipFile(folder / "table.npz", "w") as archive:
        archive.writestr("table.npy", npy_header(rows))
    return folder / "table.npz"


def write_word2vec(folder, rows):
    (folder / "table.bin").write_bytes(f"{rows} {WIDTH}\nthe ".encode() + bytes(4 * WIDTH))
    return folder / "table.bin"


def write_text(folder, rows):
    (folder / "table.vec").write_text(f"{rows} {WIDTH}\nthe" + " 0.5" * WIDTH + "\n")
    return folder / "table.vec"


def write_fasttext(folder, rows):
    count = min(rows, 2**31 - 1)
    header = struct.pack("<2i12id", 793712314, 12, WIDTH, *[1] * 11, 0.1)
    (folder / "table.bin").write_bytes(header + struct.pack("<3i2q", count, count, 0, 1, -1))
    return folder / "table.bin"


@pytest.mark.parametrize("rows", [10**7, 10**13], ids=["within the limits", "beyond them"])
@pytest.mark.parametrize(
    "write",
    [
        *(write_safetensors, write_long_header, write_torch, write_npy, write_npz),
        *(write_word2vec, write_text, write_fasttext),
    ],
)
def test_a_claim_is_refused_without_allocating_it(tmp_path, write, rows):
    source = write(write_tokenizer(tmp_path, words(771)), rows)
    tracemalloc.start()
    try:
        with pytest.raises(ConceptAtlasError):
            load_embeddings(source)
        assert tracemalloc.get_traced_memory()[1] < 50e6
    finally:
        tracemalloc.stop()
