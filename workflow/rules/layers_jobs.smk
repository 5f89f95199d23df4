# The inputs and settings of each job of a layer study.

from conceptatlas.layers.answers import answer_files
from conceptatlas.layers.settings import (
    ClusterSettings,
    ExtractionSettings,
    PuritySettings,
    SamplingSettings,
)

LAYERS = PLAN.layers


def study_of(wildcards):
    return known("layer study", wildcards.study, LAYERS.studies)


def study_settings(kind):
    return lambda wildcards: study_of(wildcards).part(kind)


def study_model(wildcards):
    return {"model": study_of(wildcards).model}


def study_edits(wildcards):
    return LAYERS.edits[study_of(wildcards).name]


def unedited(path):
    return expand(path, variant="unedited", allow_missing=True)


def each_variant(path):
    return lambda wildcards: expand(
        path, study=wildcards.study, variant=["unedited", *study_edits(wildcards)]
    )


def study_patches(wildcards):
    return [patch_file(*pair) for pair in study_edits(wildcards).values()]


def variant_patches(wildcards):
    pair = known("edit", wildcards.variant, {"unedited": None} | study_edits(wildcards))
    return [patch_file(*pair)] if pair else []


def corpus_inputs(wildcards):
    return data_inputs(*(at.file for at in LAYERS.corpora[study_of(wildcards).name]))(wildcards)


def corpus_settings(wildcards):
    files = [at.plain() for at in LAYERS.corpora[study_of(wildcards).name]]
    return {"files": files, "sampling": study_of(wildcards).part(SamplingSettings)}


def extraction_settings(wildcards):
    return source_settings(wildcards) | {"extraction": study_of(wildcards).part(ExtractionSettings)}


def liwc_input(wildcards):
    return tracked(Path(path).expanduser() for path in [study_of(wildcards).liwc] if path)


def following_settings(wildcards):
    return {"edits": ["/".join(pair) for pair in study_edits(wildcards).values()]}


def new_text_inputs(wildcards):
    return data_inputs(*(at.file for at in LAYERS.new_texts[study_of(wildcards).name]))(wildcards)


def extension_settings(wildcards):
    files = [at.plain() for at in LAYERS.new_texts[study_of(wildcards).name]]
    options = study_of(wildcards).extend.model_dump(exclude={"text"})
    return extraction_settings(wildcards) | {"files": files, "extension": options}


def probe_labels(wildcards):
    by_label = any(probe.label for probe in study_of(wildcards).neurons)
    return expand(rules.gather_labels.output.labels, study=[wildcards.study] * by_label)


def probe_settings(wildcards):
    return {"probes": [probe.plain() for probe in study_of(wildcards).neurons]}


def study_names(wildcards):
    return expand(rules.name_communities.output.names, model=study_of(wildcards).model)


def optional_tables(study):
    extension = rules.extend_labels.output.quality if study.extend else []
    neurons = rules.probe_neurons.output.counts if study.neurons else []
    tables = {"extension": extension, "neurons": neurons}
    return {name: expand(path, study=study.name) for name, path in tables.items()}


def optional_study_tables(wildcards):
    return optional_tables(study_of(wildcards))


def layers_outputs(wildcards):
    warn_if_idle("layers", LAYERS.studies)
    for name, study in LAYERS.studies.items():
        for step in (rules.align_concepts, rules.follow_communities, rules.gather_labels):
            yield from expand(step.output, study=name)
        yield from (path for paths in optional_tables(study).values() for path in paths)
