# The concepts in each layer's vectors, what explains them, and people's labels for them.

from conceptatlas.layers.answers import answer_files


use rule read_data as read_corpus with:
    input:
        files=per_job(lambda job: own_paths(text.file for text in LAYERS.corpora[job.study.name])),
    output:
        corpus="resources/datasets/corpora/{study}.parquet",
        occurrences="results/layers/{study}/occurrences.parquet",
        counts="results/layers/{study}/work/size.json",
    params:
        settings=as_json(lambda job: LAYERS.corpus_settings(job.study)),


# A variant is the unedited model, or one edit of it.
use rule run_model as extract_layers with:
    input:
        unpack(per_job(weights_inputs)),
        corpus=rules.read_corpus.output.corpus,
        occurrences=rules.read_corpus.output.occurrences,
        patches=per_job(variant_patches),
    output:
        vectors=directory("results/layers/{study}/vectors/{variant}"),
    params:
        settings=as_json(extraction_settings),


use rule parallel_job as cluster_layers with:
    input:
        corpus=rules.read_corpus.output.corpus,
        occurrences=rules.read_corpus.output.occurrences,
        vectors=rules.extract_layers.output.vectors,
    output:
        concepts="results/layers/{study}/concepts/{variant}/concepts.parquet",
        members="results/layers/{study}/concepts/{variant}/members.parquet",
        tree="results/layers/{study}/concepts/{variant}/tree.parquet",
    conda:
        clustering_environment
    params:
        settings=as_json(lambda job: job.study.part(layer_settings.ClusterSettings)),


use rule job as align_concepts with:
    input:
        occurrences=rules.read_corpus.output.occurrences,
        concepts="results/layers/{study}/concepts/unedited/concepts.parquet",
        members="results/layers/{study}/concepts/unedited/members.parquet",
        wordnet=["resources/references/wordnet.parquet"] if PLAN.wordnet else [],
        liwc=per_job(lambda job: Path(job.study.liwc).expanduser() if job.study.liwc else []),
    output:
        alignment="results/layers/{study}/alignment.parquet",
        matches="results/layers/{study}/matches.parquet",
        explanations="results/layers/{study}/explanations.parquet",
    params:
        settings=as_json(lambda job: job.study.part(layer_settings.PuritySettings)),


use rule job as follow_communities with:
    input:
        model=of_its_model(CLUSTERED),
        vectors=each_variant(rules.extract_layers.output.vectors),
        members=each_variant(rules.cluster_layers.output.members),
        patches=per_job(lambda job: patch_files(job.study_edits.values())),
    output:
        communities="results/layers/{study}/communities.parquet",
    params:
        settings=as_json(lambda job: {"edits": [*map("/".join, job.study_edits.values())]}),


# No rule writes annotations/.
use rule job as gather_labels with:
    input:
        answers=answer_files(Path()),
        concepts="results/layers/{study}/concepts/unedited/concepts.parquet",
    output:
        labels="results/layers/{study}/labels.parquet",


use rule run_model as extend_labels with:
    input:
        unpack(per_job(weights_inputs)),
        texts=per_job(lambda job: own_paths(text.file for text in LAYERS.new_texts[job.study.name])),
        occurrences=rules.read_corpus.output.occurrences,
        vectors="results/layers/{study}/vectors/unedited",
        members="results/layers/{study}/concepts/unedited/members.parquet",
        labels=rules.gather_labels.output.labels,
    output:
        quality="results/layers/{study}/extension.parquet",
        words="results/layers/{study}/dataset/words.parquet",
        hierarchy="results/layers/{study}/dataset/hierarchy.parquet",
        sentences="results/layers/{study}/dataset/sentences.jsonl",
    params:
        settings=as_json(
            lambda job: extraction_settings(job) | LAYERS.extension_settings(job.study)
        ),


use rule job as probe_neurons with:
    input:
        occurrences=rules.read_corpus.output.occurrences,
        vectors="results/layers/{study}/vectors/unedited",
        members="results/layers/{study}/concepts/unedited/members.parquet",
        labels=branch(
            per_job(lambda job: any(probe.label for probe in job.study.neurons)),
            rules.gather_labels.output.labels,
        ),
    output:
        counts="results/layers/{study}/neurons.parquet",
        ranking="results/layers/{study}/neuron_ranking.parquet",
    conda:
        "../../envs/statistics.yaml"
    params:
        settings=as_json(lambda job: {"probes": [probe.plain() for probe in job.study.neurons]}),


rule layers:
    input:
        layers_outputs,
    localrule: True
