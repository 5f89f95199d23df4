# How far each pair of models agrees on the neighbours of the tokens that they share.

MATRICES = [*CONFIG.alignment.matrices]


use rule conceptatlas_job as align_pair with:
    input:
        stamped("align_pair", lambda job: CONFIG.alignment.plain(), hints=search_backend),
        first=expand([VECTORS, TOKENS], model="{first}"),
        second=expand([VECTORS, TOKENS], model="{second}"),
    output:
        scores="results/alignment/pairs/{first}/{second}/scores.parquet",
        tokens="results/alignment/pairs/{first}/{second}/tokens.parquet",
        caseless="results/alignment/pairs/{first}/{second}/caseless_tokens.parquet",
    log:
        "results/logs/align_pair/{first}/{second}.log",
    benchmark:
        "results/benchmarks/align_pair/{first}/{second}.tsv"
    conda:
        search_environment
    threads: job_threads


use rule conceptatlas_job as collect_alignment with:
    input:
        stamped(
            "collect_alignment",
            lambda job: {
                "models": PLAN.names,
                "alignment": CONFIG.alignment.plain(),
                "published": [pair.plain() for pair in CONFIG.published_alignment],
            },
        ),
        pairs=of_each_pair("results/alignment/pairs/{first}/{second}/scores.parquet"),
    output:
        scores="results/alignment/alignment.parquet",
        matrices=expand("results/alignment/matrix_{name}.csv", name=MATRICES),
        png=expand("results/alignment/heatmap_{name}.png", name=MATRICES),
        pdf=expand("results/alignment/heatmap_{name}.pdf", name=MATRICES),
        published=["results/alignment/published.csv"] if CONFIG.published_alignment else [],
    log:
        "results/logs/collect_alignment.log",
    benchmark:
        "results/benchmarks/collect_alignment.tsv"
    conda:
        "../../envs/report.yaml"


rule alignment:
    input:
        rules.collect_alignment.output,
    localrule: True
