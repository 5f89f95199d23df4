# The models and settings of every table and figure in "Aligned at the Start":
#   snakemake --cores all --configfile workflow/presets/paper.yaml
# docs/paper.md says where each result lands, and what it costs.
# The Llama models are gated: ask for access on Hugging Face, and log in first.
# The paper gives sizes, but not always releases: those below are our reading.
models:
  - albert/albert-base-v2
  - albert/albert-large-v2
  - albert/albert-xlarge-v2
  - albert/albert-xxlarge-v2
  - google-t5/t5-small
  - google-t5/t5-base
  - google-t5/t5-large
  - google-t5/t5-3b
  - google-t5/t5-11b
  - meta-llama/Llama-3.2-1B
  - meta-llama/Llama-3.2-3B
  - meta-llama/Llama-3.1-70B
  - meta-llama/Llama-2-70b-hf
  # GloVe needs a download of its own, from https://nlp.stanford.edu/projects/glove/
  # - source: glove.840B.300d.txt
  #   restrict_to: albert-base-v2

embeddings:
  keep_special: true

hierarchy:
  max_levels: 2

# Table 5. The paper does not list its tokens, so the group is our reading.
debias:
  data: real
  fine_tuning:
    epochs: 5
  experiments:
    - name: albert-base
      model: albert-base-v2
      groups: &south_asian_names
        - words: [Indian, Pakistani]
          seed_words: [sharma, khan]
          add: [Indian, Pakistani]
    - {name: albert-xxlarge, model: albert-xxlarge-v2, groups: *south_asian_names}
    - name: t5-3b
      model: t5-3b
      groups: &in_t5 # whose vocabulary has few such names, and no token for Pakistani
        - words: [Indian, Pakistani]
          seed_words: [Singh]
          add: [Indian]
    - {name: t5-11b, model: t5-11b, groups: *in_t5}

# Table 6. The paper gives neither the level, nor its training, nor whether the rows stay frozen.
tasks:
  studies:
    - &table_6
      name: frozen
      model: albert-base-v2
      benchmarks: [mnli, mrpc, qnli, qqp, rte, sst2, stsb, wnli,
                   boolq, cb, copa, multirc, record, wic, wsc, squad, squad_v2]
    - {<<: *table_6, name: free, freeze_embeddings: false, text: none}

# The layers are the subject of another paper: see layers.yaml.
layers:
  studies: []

# Tables 3 and 4 of the paper. results/alignment/published.csv sets them beside this run's scores.
published_alignment:
  - pair: [albert-xxlarge-v2, albert-base-v2]
    shared_tokens: 30000
    scores: {3: 0.501, 5: 0.490, 10: 0.472, 50: 0.438}
  - pair: [albert-xxlarge-v2, albert-large-v2]
    shared_tokens: 30000
    scores: {3: 0.56, 5: 0.54, 10: 0.52, 50: 0.48}
  - pair: [albert-xxlarge-v2, albert-xlarge-v2]
    shared_tokens: 30000
    scores: {3: 0.60, 5: 0.58, 10: 0.55, 50: 0.51}
  - pair: [t5-11b, t5-small]
    shared_tokens: 32100
    scores: {3: 0.61, 5: 0.577, 10: 0.52, 50: 0.38}
  - pair: [t5-11b, t5-base]
    shared_tokens: 32100
    scores: {3: 0.68, 5: 0.66, 10: 0.60, 50: 0.51}
  - pair: [t5-11b, t5-large]
    shared_tokens: 32100
    scores: {3: 0.74, 5: 0.71, 10: 0.66, 50: 0.61}
  - pair: [t5-11b, t5-3b]
    shared_tokens: 32100
    scores: {3: 0.79, 5: 0.76, 10: 0.71, 50: 0.63}
  - pair: [Llama-3.1-70B, Llama-3.2-1B]
    shared_tokens: 128256
    scores: {3: 0.57, 5: 0.55, 10: 0.50, 50: 0.31}
  - pair: [Llama-3.1-70B, Llama-3.2-3B]
    shared_tokens: 128256
    scores: {3: 0.56, 5: 0.53, 10: 0.48, 50: 0.27}
  - pair: [Llama-3.1-70B, Llama-2-70b-hf]
    shared_tokens: 22430
    scores: {3: 0.65, 5: 0.61, 10: 0.56, 50: 0.47}
  - pair: [albert-xxlarge-v2, Llama-3.2-3B]
    shared_tokens: 18640
    scores: {3: 0.55, 5: 0.52, 10: 0.49, 50: 0.44}
  - pair: [albert-xxlarge-v2, t5-3b]
    shared_tokens: 12307
    scores: {3: 0.63, 5: 0.61, 10: 0.59, 50: 0.54}
  - pair: [Llama-3.2-3B, t5-3b]
    shared_tokens: 20603
    scores: {3: 0.66, 5: 0.62, 10: 0.58, 50: 0.53}
  - pair: [Llama-3.1-70B, t5-11b]
    shared_tokens: 20603
    scores: {3: 0.64, 5: 0.61, 10: 0.56, 50: 0.47}
