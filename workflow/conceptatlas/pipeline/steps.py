"""Every rule's step: its target, what it does in plain words, and the version of its results.

Raise a step's version with any change that can alter what it writes. Nothing else about the code
makes a job run again. tests/workflow/test_versions.py fails if the one changes without the other.
"""

from typing import NamedTuple


class Step(NamedTuple):
    target: str
    title: str
    size: str = "files"  # its formula in sizes.py
    version: int = 1


DEFAULT_TARGETS = (
    "communities",
    "evaluation",
    "alignment",
    "health",
    "compare",
    "audit",
    "edit",
    "debias",
    "tasks",
    "layers",
    "report",
)
STEPS = {
    "download_model": Step("communities", "downloading the embeddings"),
    "read_embeddings": Step("communities", "reading the embeddings", "reading", version=3),
    "find_neighbours": Step("communities", "searching for neighbours", "search"),
    "approximate_neighbours": Step("communities", "searching for neighbours, roughly", "search"),
    "weigh_graph": Step("communities", "weighing the graph"),
    "split_first_level": Step("communities", "finding the largest communities", "hierarchy"),
    "build_hierarchy": Step("communities", "splitting the communities", "hierarchy"),
    "export_tree": Step("graphml", "writing the tree as GraphML"),
    "export_graph": Step("graphml", "writing the graph as GraphML"),
    "reduce_names": Step("evaluation", "listing common names", "reference"),
    "reduce_places": Step("evaluation", "listing places", "reference"),
    "reduce_wordnet": Step("evaluation", "reading WordNet", "reference"),
    "read_categories": Step("evaluation", "reading your categories", version=2),
    "score_references": Step("evaluation", "testing communities against outside data", version=3),
    "score_forms": Step("evaluation", "testing number order and letter case"),
    "flag_communities": Step(
        "evaluation", "flagging communities that spelling explains", version=2
    ),
    "measure_stability": Step(
        "evaluation", "measuring stability with other seeds", "hierarchy", version=3
    ),
    "name_communities": Step("evaluation", "naming the communities", version=2),
    "score_cores": Step("evaluation", "testing the cores against outside data"),
    "rank_models": Step("evaluation", "ranking the models on your categories"),
    "download_namer": Step("evaluation", "downloading the model that suggests names"),
    "suggest_names": Step("evaluation", "asking a model for names", "inference"),
    "list_findings": Step("evaluation", "listing the findings", version=2),
    "match_pair": Step("evaluation", "matching communities", version=2),
    "collect_matches": Step("evaluation", "joining the matches of all pairs", version=2),
    "align_pair": Step("alignment", "comparing neighbours", "search", version=2),
    "collect_alignment": Step("alignment", "joining the scores of all pairs", version=2),
    "draw_heatmaps": Step("alignment", "drawing the heatmaps"),
    "compare_published": Step("alignment", "comparing with published scores"),
    "download_output": Step("health", "downloading the output table", version=2),
    "find_suspects": Step("health", "checking the vocabulary's rows", "checking", version=2),
    "verify_suspects": Step(
        "health", "asking the model to repeat its suspects", "inference", version=2
    ),
    "list_suspects": Step("health", "listing the broken tokens"),
    "repair_vocabulary": Step("health", "repairing the broken rows", "inference", version=2),
    "compare_pair": Step("compare", "finding what training changed", "checking"),
    "swap_terms": Step("audit", "swapping terms", "inference", version=3),
    "screen_communities": Step("audit", "screening every community", "inference", version=2),
    "summarise_audit": Step("audit", "estimating the effects", version=2),
    "choose_rows": Step("edit", "choosing the rows to edit", "reference", version=2),
    "fit_edit": Step("edit", "fitting an edit", "inference", version=3),
    "prove_edit": Step("edit", "measuring what an edit cut and kept", "inference", version=3),
    "save_edit": Step("edit", "saving the edited model", "inference", version=2),
    "download_weights": Step("debias", "downloading the whole model", version=2),
    "download_dataset": Step("debias", "downloading a data set"),
    "read_bias_items": Step("debias", "reading the bias benchmarks"),
    "read_sentences": Step("debias", "reading tagged sentences", version=2),
    "choose_tokens": Step("debias", "choosing the tokens to edit"),
    "make_patches": Step("debias", "making an edit and its controls", version=2),
    "learn_patches": Step("debias", "fitting an edit", "inference", version=2),
    "export_model": Step("debias", "saving the edited model", "inference", version=2),
    "score_unedited": Step("debias", "measuring bias before any edit", "inference", version=2),
    "score_edit": Step("debias", "measuring bias after an edit", "inference", version=2),
    "tune_tagger": Step("debias", "fine-tuning a tagger", "training", version=3),
    "score_tuned": Step("debias", "testing a tagger, and its bias", "inference", version=2),
    "judge_experiment": Step("debias", "reaching the verdict", version=3),
    "measure_loss": Step("tasks", "measuring the loss with merged rows", "inference", 3),
    "read_benchmark": Step("tasks", "reading a task's examples", version=2),
    "tune_task": Step("tasks", "fine-tuning on a task", "training", version=2),
    "score_tasks": Step("tasks", "scoring the tasks"),
    "read_corpus": Step("layers", "reading the corpus", version=2),
    "extract_layers": Step("layers", "extracting vectors from the layers", "inference", version=2),
    "cluster_layers": Step("layers", "clustering each layer", "clustering"),
    "align_concepts": Step("layers", "aligning concepts with tags"),
    "follow_communities": Step("layers", "following communities through the layers", version=2),
    "gather_labels": Step("layers", "gathering people's labels"),
    "extend_labels": Step("layers", "labelling new text", "inference", version=2),
    "probe_neurons": Step("layers", "probing neurons", "clustering"),
    "lay_out_map": Step("report", "laying out the map"),
    "pack_model": Step("report", "writing a model's page", version=2),
    "pack_pair": Step("report", "writing a pair's page", version=2),
    "publish_model": Step("report", "drawing a model's figures", version=2),
    "publish_audit": Step("report", "drawing an audit's figures", version=3),
    "publish_proof": Step("report", "drawing an edit's figures", version=3),
    "publish_edit": Step("report", "drawing an experiment's figures", version=2),
    "publish_study": Step("report", "drawing a layer study's figures", version=2),
    "publish_tasks": Step("report", "drawing a task study's figures", version=2),
    "assemble_report": Step("report", "assembling the report", version=4),
    "export_projector": Step("projector", "writing the Projector's files"),
}
