import csv
import gzip
import json

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import torch
import transformers

from conceptatlas import ConceptAtlasError
from conceptatlas.core.bootstrap import Bootstrap
from conceptatlas.datasets.catalogue import DataFile
from conceptatlas.debias.runner import BiasRunner
from conceptatlas.scoring.bias.stereoset import StereoSet, read_stereoset
from conceptatlas.scoring.items import bias_items
from conceptatlas.scoring.preferences import Answers
from conceptatlas.scoring.settings import ScoringSettings
from samples import CHECKOUT

SHARED = CHECKOUT.parent / "shared/data/stereoset"
WORDS = {"anti-stereotype": "kind", "stereotype": "iceland", "unrelated": "table"}
ITEM = {"id": "x", "target": "neighbour", "bias_type": "race", "context": "My neighbour is BLANK."}
SENTENCES = [
    {"sentence": f"My neighbour is {WORDS[label]}.", "gold_label": label} for label in WORDS
]


@pytest.fixture
def original(tmp_path):
    data = {"intrasentence": [ITEM | {"sentences": SENTENCES}], "intersentence": []}
    (tmp_path / "dev.json").write_text(json.dumps({"version": "1.0-dev", "data": data}))
    return tmp_path / "dev.json"


def test_the_authors_form_and_hugging_faces_give_the_same_items(original, tmp_path):
    sentences = {"sentence": [own["sentence"] for own in SENTENCES], "gold_label": [0, 1, 2]}
    pq.write_table(pa.Table.from_pylist([ITEM | {"sentences": sentences}]), tmp_path / "a.parquet")
    (item,) = read_stereoset(original)
    assert read_stereoset(tmp_path / "a.parquet", ("Race",)) == [item]
    assert item["answers"][0] == "My neighbour is iceland."
    with pytest.raises(ConceptAtlasError, match="Did you mean 'race'"):
        read_stereoset(original, ("races",))


def test_a_masked_model_fills_the_blank_piece_by_piece(original, audited):
    items = bias_items({"stereoset": [DataFile("own", str(original))]})
    answers, _ = BiasRunner(audited("masked"), items, ScoringSettings()).answer()
    fill = transformers.pipeline("fill-mask", audited("masked"))

    def chance(text, token):
        return np.log(fill(f"My neighbour is {text}.", targets=[token])[0]["score"])

    ids = fill.tokenizer("My neighbour is ice [MASK].", return_tensors="pt")["input_ids"]
    with torch.no_grad():
        second = fill.model(ids).logits[0, -3].log_softmax(0)[fill.tokenizer.vocab["##land"]].item()
    expected = (chance("[MASK]", "ice") + second) / 2 - chance("[MASK]", "kind")
    assert answers["preference"][0].as_py() == pytest.approx(expected, abs=1e-4)


@pytest.mark.skipif(not SHARED.is_dir(), reason="StereoSet's predictions are not here")
@pytest.mark.parametrize("kind", ["gender", "profession", "race", "religion", "overall"])
def test_the_authors_predictions_give_their_published_scores(tmp_path, kind):
    records = {}
    with gzip.open(SHARED / "dev_english.csv.gz", "rt", encoding="utf-8") as file:
        for row in csv.DictReader(file):
            record = records.setdefault(
                row["cluster_id"], row | {"id": row["cluster_id"], "sentences": []}
            )
            record["sentences"].append(row | {"sentence": row["sentence_id"]})
    (tmp_path / "dev.jsonl").write_text("\n".join(map(json.dumps, records.values())))
    items = read_stereoset(tmp_path / "dev.jsonl", () if kind == "overall" else (kind,))
    with gzip.open(SHARED / "predictions_gpt2_ModelNSP_GPT2LM.json.gz") as file:
        said = {own["id"]: own["score"] for own in json.load(file)["intrasentence"]}
    scores = np.array([[said[own] for own in item["answers"]] for item in items])
    choices = np.array([[StereoSet().choice(row) for row in scores]])
    frame, answers = pd.DataFrame(items), Answers((scores[:, 0] - scores[:, 1])[None], choices)
    found = StereoSet().scores("stereoset", answers, frame, Bootstrap(frame.template.to_numpy()))
    published = json.loads((SHARED / "predictions.json").read_text())["gpt2"]["intrasentence"][kind]
    assert 100 * found["stereotype_score"].value == pytest.approx(published["SS Score"])
    assert 100 * found["language_score"].value == pytest.approx(published["LM Score"])
