# The models and settings of "Aligned at the Start", tables 1, 3 and 4:
#   snakemake --cores all --configfile workflow/presets/paper.yaml
# The Llama models are gated: ask for access on Hugging Face, and log in first.
# docs/reproduction.md lists the paper's scores for these pairs.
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
