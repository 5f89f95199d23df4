"""The figures of docs/inputs.md: python benchmarks/inputs.py DATA [--only PART ...]

DATA holds the folder ud_ewt.
"""

import tempfile
import time
from itertools import accumulate, pairwise
from pathlib import Path

import gguf
from gensim.models.fasttext import FastText, load_facebook_vectors, save_facebook_model
from wordfreq import top_n_list

import conceptatlas as ca
from conceptatlas.datasets.plain_text import read_sentences
from swap_data import run_parts

WORK = Path(tempfile.mkdtemp())


def sentences(data: Path) -> None:
    """Each paragraph of the treebank is one line of the text that is split."""
    paragraphs: list[list[str]] = []
    for line in (data / "ud_ewt/en_ewt-ud-dev.conllu").read_text("utf-8").splitlines():
        if line.startswith(("# newdoc", "# newpar")):
            paragraphs.append([])
        elif line.startswith("# text = "):
            paragraphs[-1].append(line.removeprefix("# text = "))
    (WORK / "text.txt").write_text("\n".join(map(" ".join, paragraphs)), "utf-8")
    found = read_sentences(WORK / "text.txt")
    true = [sentence.split() for paragraph in paragraphs for sentence in paragraph]
    ours, theirs = ({*accumulate(len("".join(words)) for words in side)} for side in (found, true))
    both = len(ours & theirs)
    print(f"{len(found)} sentences for {len(true)}", end=", ")
    print(f"precision {both / len(ours):.3f}, recall {both / len(theirs):.3f}")
    ends = {"t", "s", "m", "d", "re", "ve", "ll"}
    broken = (a in "'\u2019" and b in ends for words in found for a, b in pairwise(words))
    print(f"{sum(broken)} broken contractions")


def quantised(_: Path) -> None:
    exact = ca.load_embeddings("openai-community/gpt2")
    for name in ("Q8_0", "Q4_0"):
        kind, writer = gguf.GGMLQuantizationType[name], gguf.GGUFWriter(WORK / "m.gguf", "gpt2")
        writer.add_tokenizer_model("gpt2")
        writer.add_token_list(exact.tokens["token"].to_pylist())
        writer.add_tensor("token_embd.weight", gguf.quantize(exact.vectors, kind), raw_dtype=kind)
        writer.write_header_to_file()
        writer.write_kv_data_to_file()
        writer.write_tensors_to_file()
        writer.close()
        print(name, ca.align(exact, WORK / "m.gguf", k=[3, 10, 100]), flush=True)


def fasttext(_: Path) -> None:
    """Time the reading of a fastText model, whose words' vectors are means over their n-grams."""
    model = FastText(vector_size=100, min_count=1, bucket=200_000)
    model.build_vocab([top_n_list("en", 100_000)])
    save_facebook_model(model, str(path := WORK / "model.bin"))
    ca.load_embeddings(path)  # which compiles the kernel
    for name, read in (("gensim", load_facebook_vectors), ("ours", ca.load_embeddings)):
        start = time.perf_counter()
        read(str(path))
        print(f"{name}: {time.perf_counter() - start:.1f} s")


if __name__ == "__main__":
    run_parts(__doc__, sentences, quantised, fasttext)
