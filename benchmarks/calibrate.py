"""Run the rules that scale.py does not, at several sizes, for fit_costs.py."""

import argparse
from pathlib import Path

import yaml

from measured_runs import run_workflow

ALBERT, T5, BERT = "albert/albert-base-v2", "google-t5/t5-small", "google-bert/bert-base-uncased"
MULTILINGUAL = "google-bert/bert-base-multilingual-cased"
NO_REFERENCES = {"names": "none", "places": "none", "wordnet": "none"}


def variant(source: str, name: str, **options: object) -> dict:
    return {"source": source, "name": name, "stability": {"runs": 1}, **options}


def hierarchies(folder: Path) -> None:
    models = [
        variant(ALBERT, "leiden", restrict_to=T5, hierarchy={"algorithm": "leiden"}),
        variant(ALBERT, "consensus-4", hierarchy={"consensus_runs": 4}),
        variant(ALBERT, "consensus-12", restrict_to=T5, hierarchy={"consensus_runs": 12}),
        variant(BERT, "consensus-6", hierarchy={"consensus_runs": 6}),
        variant(ALBERT, "rough-albert", search={"approximate": True}),
        variant(BERT, "rough-bert", search={"approximate": True, "probes": 16}),
        variant(MULTILINGUAL, "rough-multilingual", search={"approximate": True, "probes": 16}),
        variant(MULTILINGUAL, "multilingual"),
    ]
    categories = [folder / f"words-{count}.csv" for count in (1000, 300_000)]
    for path in categories:
        rows = (f"word{at},label{at % 50}\n" for at in range(int(path.stem[6:])))
        path.write_text("word,label\n" + "".join(rows))
    config = {
        "models": models,
        "evaluation": NO_REFERENCES | {"categories": [path.name for path in categories]},
        "naming": {"model": "HuggingFaceTB/SmolLM2-135M-Instruct", "max_communities": 10},
    }
    targets = [
        *(f"results/models/consensus-{runs}/hierarchy.parquet" for runs in (4, 6, 12)),
        *(f"results/models/rough-{at}/graph.graphml" for at in ("albert", "bert", "multilingual")),
        *(f"results/models/rough-{at}/tree.graphml" for at in ("albert", "multilingual")),
        "results/models/leiden/stability.parquet",
        "results/models/rough-albert/suggested_names.parquet",
        "results/alignment/pairs/multilingual/rough-multilingual/scores.parquet",
        "results/matching/pairs/rough-bert/rough-multilingual/rates.parquet",
        "results/alignment/pairs/rough-albert/rough-bert/scores.parquet",
    ]
    run_workflow(folder, config, *targets)


def experiments(folder: Path, bbq: Path, conll: Path) -> None:
    group = {"words": ["Indian"], "add": ["Indian"]}
    edits = [
        {"name": name, "model": source, "groups": [group | {"seed_words": [word]}], "seeds": 2}
        for name, source, word in (("bert", BERT, "sharma"), ("t5", T5, "Singh"))
    ]
    tuning = {"train": str(conll), "test": str(conll), "epochs": 1, "mixed_precision": False}
    debias = {
        "data": "demo",
        "experiments": edits,
        "bias": {"bbq": [str(bbq)], "scenes_per_template": 1},
        "fine_tuning": tuning | {"max_train_sentences": 300, "max_test_sentences": 300},
    }
    run_workflow(folder, {"models": [BERT, T5], "debias": debias}, "debias")


def default_config() -> dict:
    config = yaml.safe_load((Path(__file__).parent.parent / "config.yaml").read_text())
    return config | {"published_alignment": [{"pair": ["gpt2", "t5-small"], "scores": {3: 0.5}}]}


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="a new folder")
    parser.add_argument("--bbq", type=Path, required=True, help="BBQ's Nationality.jsonl")
    parser.add_argument("--conll", type=Path, required=True, help="CoNLL-2003's training file")
    options = parser.parse_args()
    options.folder.mkdir(parents=True, exist_ok=True)
    experiments(options.folder, options.bbq.absolute(), options.conll.absolute())
    hierarchies(options.folder)
    run_workflow(options.folder / "default", default_config(), "all", "projector")
