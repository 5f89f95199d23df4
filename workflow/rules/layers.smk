# The concepts in each layer's vectors, what explains them, and people's labels for them.


use rule conceptatlas_job as read_corpus with:
    input:
        stamped(
            "read_corpus",
            lambda job: LAYERS.corpus_settings(job.study),
            lambda job: data_paths(text.file for text in LAYERS.corpora[job.study.name]),
        ),
    output:
        corpus="resources/datasets/corpora/{study}.parquet",
        occurrences="results/layers/{study}/occurrences.parquet",
        counts="results/layers/{study}/work/size.json",
    log:
        "results/logs/read_corpus/{study}.log",
    benchmark:
        "results/benchmarks/read_corpus/{study}.tsv"
    conda:
        "../../envs/references.yaml"


# A variant is the unedited model, or one edit of it. Its vectors lie beside this output.
use rule conceptatlas_model_job as extract_layers with:
    input:
        stamped("extract_layers", extraction_settings, whole_files),
        download=per_job(whole_download),
        corpus=rules.read_corpus.output.corpus,
        occurrences=rules.read_corpus.output.occurrences,
        patches=per_job(variant_patches),
    output:
        vectors=LAYER_VECTORS,
    log:
        "results/logs/extract_layers/{study}/{variant}.log",
    benchmark:
        "results/benchmarks/extract_layers/{study}/{variant}.tsv"


use rule conceptatlas_job as cluster_layers with:
    input:
        stamped("cluster_layers", lambda job: job.study.part(layer_settings.ClusterSettings)),
        corpus=rules.read_corpus.output.corpus,
        occurrences=rules.read_corpus.output.occurrences,
        vectors=LAYER_VECTORS,
    output:
        concepts="results/layers/{study}/concepts/{variant}/concepts.parquet",
        members="results/layers/{study}/concepts/{variant}/members.parquet",
        tree="results/layers/{study}/concepts/{variant}/tree.parquet",
    log:
        "results/logs/cluster_layers/{study}/{variant}.log",
    benchmark:
        "results/benchmarks/cluster_layers/{study}/{variant}.tsv"
    conda:
        clustering_environment
    threads: job_threads


# Tags, the model's communities, and people's labels. No rule writes annotations/.
use rule conceptatlas_job as explain_layers with:
    input:
        stamped(
            "explain_layers",
            explanation_settings,
            lambda job: liwc_files(job) + answer_files(job.root),
            hints=switched_off(
                extend_labels=lambda job: not job.study.extend,
                probe_neurons=lambda job: not job.study.neurons,
            ),
        ),
        model=of_its_model(CLUSTERED),
        occurrences=rules.read_corpus.output.occurrences,
        vectors=UNEDITED_VECTORS,
        concepts="results/layers/{study}/concepts/unedited/concepts.parquet",
        members=each_variant(rules.cluster_layers.output.members),
        patches=per_job(lambda job: patch_files(job.study_edits.values())),
        wordnet=["resources/references/wordnet.parquet"] if PLAN.wordnet else [],
    output:
        alignment="results/layers/{study}/alignment.parquet",
        matches="results/layers/{study}/matches.parquet",
        explanations="results/layers/{study}/explanations.parquet",
        communities="results/layers/{study}/communities.parquet",
        labels="results/layers/{study}/labels.parquet",
    log:
        "results/logs/explain_layers/{study}.log",
    benchmark:
        "results/benchmarks/explain_layers/{study}.tsv"


use rule conceptatlas_model_job as extend_labels with:
    input:
        stamped(
            "extend_labels",
            lambda job: extraction_settings(job) | LAYERS.extension_settings(job.study),
            lambda job: whole_files(job)
            + data_paths(text.file for text in LAYERS.new_texts[job.study.name]),
        ),
        download=per_job(whole_download),
        occurrences=rules.read_corpus.output.occurrences,
        vectors=UNEDITED_VECTORS,
        members=UNEDITED_MEMBERS,
        labels=rules.explain_layers.output.labels,
    output:
        quality="results/layers/{study}/extension.parquet",
        words="results/layers/{study}/dataset/words.parquet",
        hierarchy="results/layers/{study}/dataset/hierarchy.parquet",
        sentences="results/layers/{study}/dataset/sentences.jsonl",
    log:
        "results/logs/extend_labels/{study}.log",
    benchmark:
        "results/benchmarks/extend_labels/{study}.tsv"


use rule conceptatlas_job as probe_neurons with:
    input:
        stamped("probe_neurons", lambda job: job.study.only("neurons")),
        occurrences=rules.read_corpus.output.occurrences,
        vectors=UNEDITED_VECTORS,
        members=UNEDITED_MEMBERS,
        labels=branch(
            per_job(lambda job: any(probe.label for probe in job.study.neurons)),
            rules.explain_layers.output.labels,
        ),
    output:
        counts="results/layers/{study}/neurons.parquet",
        ranking="results/layers/{study}/neuron_ranking.parquet",
    log:
        "results/logs/probe_neurons/{study}.log",
    benchmark:
        "results/benchmarks/probe_neurons/{study}.tsv"
    conda:
        "../../envs/report.yaml"


rule layers:
    input:
        or_warning("layers", layers_results()),
    localrule: True
