"""A cut or damaged binary file gives a table or a clear error, in bounded memory."""

import os
import random
import resource
import struct
from contextlib import contextmanager, suppress

import gguf
import numpy as np
import psutil
import pytest
import torch
from safetensors.numpy import save_file

from conceptatlas import ConceptAtlasError, load_embeddings
from samples import TABLE, clustered, words, write_tokenizer

TRIALS = int(os.environ.get("DAMAGE_TRIALS", 120))
VECTORS, TOKENS = clustered(6, 4), words(6)
_EXTREMES = [b"\xff" * 8, b"\xff\xff\xff\x7f", b"\0\0\0\x10", bytes(4), b"9999999", b"-1", b"r"]


def word2vec(path):
    rows = (
        f"{token} ".encode() + row.tobytes() for token, row in zip(TOKENS, VECTORS, strict=True)
    )
    path.write_bytes(b"6 4\n" + b"".join(rows))


def fasttext(path):
    settings = struct.pack("<2i12id", 793712314, 12, 4, *[1] * 7, 2, 2, 3, 1, 0.1)
    entries = b"".join(token.encode() + bytes(10) for token in TOKENS)
    table = struct.pack("<?2q", False, 8, 4) + clustered(8, 4).tobytes()
    path.write_bytes(settings + struct.pack("<3i2q", 6, 6, 0, 1, -1) + entries + table)


def gguf_file(path):
    writer = gguf.GGUFWriter(path, "llama")
    writer.add_tokenizer_model("llama")
    writer.add_token_list(TOKENS)
    writer.add_token_types([1] * 6)
    writer.add_eos_token_id(5)
    writer.add_tensor("token_embd.weight", VECTORS)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()


def torch_file(path, is_zip):
    torch.save({TABLE: torch.tensor(VECTORS)}, path, _use_new_zipfile_serialization=is_zip)


WRITERS = {
    "word2vec.bin": word2vec,
    "fasttext.bin": fasttext,
    "model.gguf": gguf_file,
    "model.safetensors": lambda path: save_file({TABLE: VECTORS}, path),
    "zipped.pt": lambda path: torch_file(path, True),
    "legacy.pt": lambda path: torch_file(path, False),
    "table.npy": lambda path: np.save(path, VECTORS),
    "table.npz": lambda path: np.savez_compressed(path, table=VECTORS, tokens=TOKENS),
}


@contextmanager
def little_memory():
    before = resource.getrlimit(resource.RLIMIT_AS)
    resource.setrlimit(resource.RLIMIT_AS, (psutil.Process().memory_info().vms + 2**29, before[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_AS, before)


@pytest.fixture(params=WRITERS)
def path(request, tmp_path):
    write_tokenizer(tmp_path, TOKENS)
    (tmp_path / "table.tokens.txt").write_text("\n".join(TOKENS))
    WRITERS[request.param](path := tmp_path / request.param)
    assert load_embeddings(path).vectors.shape == (6, 4)
    return path


def test_a_cut_file_is_refused_or_still_holds_the_whole_table(path):
    whole, table = path.read_bytes(), np.array(load_embeddings(path).vectors)
    for size in random.Random(0).sample(range(len(whole)), min(TRIALS, len(whole))):
        path.write_bytes(whole[:size])
        with suppress(ConceptAtlasError):
            np.testing.assert_array_equal(load_embeddings(path).vectors, table)


@pytest.mark.filterwarnings("ignore")
def test_a_damaged_file_gives_no_other_error_and_takes_little_memory(path):
    whole, draws, refused = path.read_bytes(), random.Random(0), 0
    with little_memory():
        for _ in range(TRIALS):
            place = draws.randrange(len(whole))
            damage = draws.choice([draws.randbytes(1), draws.choice(_EXTREMES)])
            path.write_bytes(whole[:place] + damage + whole[place + len(damage) :])
            try:
                load_embeddings(path)
            except ConceptAtlasError as error:
                assert path.name in str(error) or path.parent.name in str(error)
                assert not isinstance(error.__cause__, MemoryError), (place, damage)
                refused += 1
    assert refused
