"""Run the rules that scale.py does not, at several sizes, for fit_costs.py."""

import argparse
from pathlib import Path

import yaml

from conceptatlas import open_results
from conceptatlas.layers import answers
from measured_runs import run_workflow

ALBERT, T5, BERT = "albert/albert-base-v2", "google-t5/t5-small", "google-bert/bert-base-uncased"
MULTILINGUAL = "google-bert/bert-base-multilingual-cased"
PERSONS = {"tag": "ner:PER", "seeds": 1}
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


def layer_studies(folder: Path, conll: Path) -> None:
    shared = {"model": "bert-base-uncased", "corpus": str(conll), "neurons": [PERSONS]}
    studies = {
        "deep": {"max_sentences": 300, "concepts": 200},
        "long": {"max_sentences": 2000, "layers": [2]},
        "kmeans": {"max_sentences": 6000, "layers": [0, 1], "method": "kmeans", "concepts": 300},
    }
    listed = [shared | {"name": name} | own for name, own in studies.items()]
    listed[1]["extend"] = listed[2]["extend"] = {"text": str(conll), "max_sentences": 200}
    config = {"models": [BERT], "evaluation": NO_REFERENCES, "layers": {"studies": listed}}
    run_workflow(folder, config, *(f"results/layers/{at}/alignment.parquet" for at in studies))
    for at, name in enumerate(studies):  # any label will do, since only the cost counts
        subject = open_results(folder).layers(name, "concepts")["members_hash"][0].as_py()
        answer = {"id": f"{at:08}", "time": 0, "annotator": "calibration", "subject": subject}
        labelled = answers.Answer.parse(answer | {"question": "labels", "value": ["first"]})
        answers.save(folder / answers.FOLDER / answers.OWN_FILE, labelled)
    run_workflow(folder, config, "layers", "report")


def task_studies(folder: Path, rte: Path) -> None:
    files = {split: str(rte / f"{split}.tsv") for split in ("train", "dev")}
    benchmark = {"task": "rte", "max_dev": 50} | files
    studies = [
        {"model": name, "text": "demo", "seeds": 1, "training": {"epochs": 1}}
        | {"benchmarks": [benchmark | {"max_train": count}]}
        for name, count in (("bert-base-uncased", 50), ("t5-small", 150))
    ]
    run_workflow(folder, {"models": [BERT, T5], "tasks": {"studies": studies}}, "tasks")


def default_config() -> dict:
    config = yaml.safe_load((Path(__file__).parent.parent / "config.yaml").read_text())
    return config | {"published_alignment": [{"pair": ["gpt2", "t5-small"], "scores": {3: 0.5}}]}


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="a new folder")
    parser.add_argument("--bbq", type=Path, required=True, help="BBQ's Nationality.jsonl")
    parser.add_argument("--conll", type=Path, required=True, help="CoNLL-2003's training file")
    parser.add_argument("--rte", type=Path, required=True, help="GLUE's folder RTE")
    options = parser.parse_args()
    options.folder.mkdir(parents=True, exist_ok=True)
    experiments(options.folder, options.bbq.absolute(), options.conll.absolute())
    hierarchies(options.folder)
    layer_studies(options.folder / "layers", options.conll.absolute())
    task_studies(options.folder / "tasks", options.rte.absolute())
    run_workflow(options.folder / "default", default_config(), "all", "projector")
