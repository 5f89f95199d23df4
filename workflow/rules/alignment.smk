# Compare two models' neighbours within the tokens that they share.
rule align_pair:
    input:
        first_vectors="results/models/{first}/vectors.npy",
        first_tokens="results/models/{first}/tokens.parquet",
        second_vectors="results/models/{second}/vectors.npy",
        second_tokens="results/models/{second}/tokens.parquet",
    output:
        scores="results/alignment/pairs/{first}/{second}/scores.parquet",
        tokens="results/alignment/pairs/{first}/{second}/tokens.parquet",
    log:
        "results/logs/align_pair/{first}/{second}.log",
    benchmark:
        "results/benchmarks/align_pair/{first}/{second}.tsv"
    conda:
        search_environment("align_pair")
    threads: MANY_THREADS
    resources:
        mem_mb=memory,
        runtime=minutes,
    params:
        task=task("align_pair", alignment_settings),
        launch=launch,
    shell:
        "{params.launch} {params.task:q} {log:q}"


# Join the pairs' scores, and write each k's matrix.
rule collect_alignment:
    input:
        pairs=[f"results/alignment/pairs/{a}/{b}/scores.parquet" for a, b in PLAN.pairs],
    output:
        scores="results/alignment/alignment.parquet",
        matrices=expand("results/alignment/matrix_k{k}.csv", k=PLAN.config.alignment.k),
    log:
        "results/logs/collect_alignment.log",
    benchmark:
        "results/benchmarks/collect_alignment.tsv"
    conda:
        "../../envs/figures.yaml"
    threads: 1
    resources:
        mem_mb=memory,
        runtime=minutes,
    params:
        task=task("collect_alignment", matrix_settings),
        launch=launch,
    shell:
        "{params.launch} {params.task:q} {log:q}"


# Draw each k's matrix.
rule draw_heatmaps:
    input:
        scores=rules.collect_alignment.output.scores,
    output:
        png=expand("results/alignment/heatmap_k{k}.png", k=PLAN.config.alignment.k),
        pdf=expand("results/alignment/heatmap_k{k}.pdf", k=PLAN.config.alignment.k),
    log:
        "results/logs/draw_heatmaps.log",
    benchmark:
        "results/benchmarks/draw_heatmaps.tsv"
    conda:
        "../../envs/figures.yaml"
    threads: 1
    resources:
        mem_mb=memory,
        runtime=minutes,
    params:
        task=task("draw_heatmaps", matrix_settings),
        launch=launch,
    shell:
        "{params.launch} {params.task:q} {log:q}"


# Set the scores beside published ones, such as those in the paper preset.
rule compare_published:
    input:
        scores=rules.collect_alignment.output.scores,
    output:
        comparison="results/alignment/published.csv",
    log:
        "results/logs/compare_published.log",
    benchmark:
        "results/benchmarks/compare_published.tsv"
    conda:
        "../../envs/figures.yaml"
    threads: 1
    resources:
        mem_mb=memory,
        runtime=minutes,
    params:
        task=task("compare_published", published_settings),
        launch=launch,
    shell:
        "{params.launch} {params.task:q} {log:q}"
