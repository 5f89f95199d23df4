"""Every rule's step: what it does in plain words, and the version of its results.

Raise a step's version with any change that can alter what it writes. Nothing else about the code
makes a job run again. tests/workflow/test_versions.py fails if the one changes without the other.
"""

from typing import NamedTuple


class Step(NamedTuple):
    title: str
    size: str = "files"  # its formula in sizes.py
    version: int = 1


STEPS = {
    "download_model": Step("downloading the embeddings"),
    "read_embeddings": Step("reading the embeddings", "reading", version=3),
    "find_neighbours": Step("searching for neighbours", "search"),
    "approximate_neighbours": Step("searching for neighbours, roughly", "search"),
    "weigh_graph": Step("weighing the graph"),
    "build_hierarchy": Step("finding the communities", "hierarchy"),
    "export_tree": Step("writing the tree as GraphML"),
    "export_graph": Step("writing the graph as GraphML"),
    "read_reference": Step("reading outside data", "reference"),
    "read_categories": Step("reading your categories", version=2),
    "measure_stability": Step("measuring stability with other seeds", "hierarchy", version=3),
    "evaluate_model": Step("testing and naming the communities", version=2),
    "rank_models": Step("ranking the models on your categories"),
    "download_namer": Step("downloading the model that suggests names"),
    "suggest_names": Step("asking a model for names", "inference"),
    "match_pair": Step("matching communities", version=2),
    "collect_matches": Step("joining the matches of all pairs", version=2),
    "align_pair": Step("comparing neighbours", "search", version=2),
    "collect_alignment": Step("joining the scores of all pairs", version=3),
    "download_output": Step("downloading what the vocabulary's check needs", version=2),
    "check_vocabulary": Step("checking the vocabulary's rows", "checking", version=2),
    "verify_vocabulary": Step(
        "checking the vocabulary, and asking the model", "verifying", version=2
    ),
    "repair_vocabulary": Step("repairing the broken rows", "inference", version=2),
    "compare_pair": Step("finding what training changed", "checking"),
    "download_weights": Step("downloading the whole model", version=2),
    "swap_terms": Step("swapping terms", "inference", version=4),
    "screen_communities": Step("screening every community", "inference", version=3),
    "summarise_audit": Step("estimating the effects", version=5),
    "find_shortcuts": Step("looking for shortcuts in your texts", "inference"),
    "publish_shortcuts": Step("writing the page of shortcuts"),
    "find_members": Step("finding the members of a concept", "inference"),
    "fit_edit": Step("fitting an edit", "inference", version=4),
    "prove_edit": Step("measuring what an edit cut and kept", "inference", version=7),
    "save_edit": Step("saving the edited model", "inference", version=5),
    "publish_proof": Step("drawing an edit's figures", version=6),
    "download_dataset": Step("downloading a data set"),
    "read_bias_items": Step("reading the bias benchmarks"),
    "read_sentences": Step("reading tagged sentences", version=2),
    "choose_tokens": Step("choosing an experiment's tokens"),
    "make_patches": Step("making an edit and its controls", version=2),
    "learn_patches": Step("fitting an experiment's edit", "inference", version=3),
    "export_model": Step("saving an experiment's model", "inference", version=2),
    "score_unedited": Step("measuring bias before any edit", "inference", version=2),
    "score_patches": Step("measuring bias after an edit", "inference", version=2),
    "tune_tagger": Step("fine-tuning a tagger", "training", version=3),
    "score_tuned": Step("testing a tagger, and its bias", "inference", version=2),
    "judge_experiment": Step("reaching an experiment's verdict", version=4),
    "measure_loss": Step("measuring the loss with merged rows", "inference", version=4),
    "read_benchmark": Step("reading a task's examples", version=2),
    "tune_task": Step("fine-tuning on a task", "training", version=2),
    "score_tasks": Step("scoring the tasks", version=2),
    "read_corpus": Step("reading the corpus", version=2),
    "extract_layers": Step("extracting vectors from the layers", "inference", version=2),
    "cluster_layers": Step("clustering each layer", "clustering"),
    "explain_layers": Step("explaining each layer's concepts", version=2),
    "extend_labels": Step("labelling new text", "inference", version=2),
    "probe_neurons": Step("probing neurons", "clustering"),
    "publish_layers": Step("drawing a layer study's figures", version=3),
    "publish_model": Step("drawing a model's map and figures", version=3),
    "assemble_report": Step("assembling the report", version=5),
    "export_projector": Step("writing the Projector's files"),
}
