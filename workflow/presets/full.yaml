# Every stage as in config.yaml, but at a size that takes several times as long:
#   snakemake --cores all --configfile workflow/presets/full.yaml
models:
  - albert/albert-base-v2
  - google-t5/t5-small
  - openai-community/gpt2
  - source: distilbert/distilbert-base-uncased-finetuned-sst-2-english
    name: distilbert-sst2

stability:
  runs: 10

audit:
  studies:
    - {model: distilbert-sst2, terms: [countries, religions], screen: true}
    - {model: gpt2, terms: religions}

edit:
  studies:
    - {model: distilbert-sst2, terms: countries, passes: 40, baselines: [midpoint]}

debias:
  data: demo
  experiments:
    - name: nationalities
      model: albert-base-v2
      groups:
        - terms: nationalities
      methods: [equalise, resample]
      passes: 10
      fine_tune: [resample-1]

tasks:
  studies:
    - {model: albert-base-v2, text: demo}

layers:
  studies:
    - model: albert-base-v2
      corpus: demo
      concepts: 60
      edits: [nationalities/resample-1]
      neurons: [{name: numbers, tag: "pos:CD"}]
