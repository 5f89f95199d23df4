# How far each pair of models agrees on the neighbours of the tokens that they share.


use rule search as align_pair with:
    input:
        first=expand([VECTORS, TOKENS], model="{first}"),
        second=expand([VECTORS, TOKENS], model="{second}"),
    output:
        scores="results/alignment/pairs/{first}/{second}/scores.parquet",
        tokens="results/alignment/pairs/{first}/{second}/tokens.parquet",
        caseless="results/alignment/pairs/{first}/{second}/caseless_tokens.parquet",
    params:
        settings=as_json(lambda job: CONFIG.alignment.plain()),


use rule summarise as collect_alignment with:
    input:
        pairs=of_each_pair(rules.align_pair.output.scores),
    output:
        scores="results/alignment/alignment.parquet",
        matrices=expand("results/alignment/matrix_{name}.csv", name=CONFIG.alignment.matrices),
    params:
        settings=as_json(lambda job: {"models": PLAN.names, "alignment": CONFIG.alignment.plain()}),


use rule summarise as draw_heatmaps with:
    input:
        scores=rules.collect_alignment.output.scores,
    output:
        png=expand("results/alignment/heatmap_{name}.png", name=CONFIG.alignment.matrices),
        pdf=expand("results/alignment/heatmap_{name}.pdf", name=CONFIG.alignment.matrices),
    params:
        settings=as_json(lambda job: {"models": PLAN.names, "alignment": CONFIG.alignment.plain()}),


use rule summarise as compare_published with:
    input:
        scores=rules.collect_alignment.output.scores,
    output:
        comparison="results/alignment/published.csv",
    params:
        settings=as_json(
            lambda job: {"published": [pair.plain() for pair in CONFIG.published_alignment]}
        ),


rule alignment:
    input:
        rules.collect_alignment.output,
        rules.draw_heatmaps.output,
        rules.compare_published.output if CONFIG.published_alignment else [],
    localrule: True
