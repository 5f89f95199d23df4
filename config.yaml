# Every key and its default: docs/configuration.md in the conceptatlas repository.
# These settings make a quick first run. workflow/presets/full.yaml has a thorough one.

# Hugging Face ids, model folders or vector files. Adding one runs only its own jobs.
models:
  - albert/albert-base-v2
  - openai-community/gpt2
  - source: distilbert/distilbert-base-uncased-finetuned-sst-2-english
    name: distilbert-sst2
  # An entry can also have options:
  # - source: vectors/glove.840B.300d.txt
  #   restrict_to: albert-base-v2
  # - source: albert/albert-base-v2
  #   name: albert-seed-1
  #   hierarchy: {seed: 1}

# hierarchy:
#   k: [100, 75, 50, 25, 12, 6]
#   algorithm: louvain
#   seed: 0
#   consensus_runs: 100  # far more stable, and far slower

# evaluation:
#   names: names_dataset  # from leaked Facebook profiles; faker is openly licensed
#   wordnet: auto         # or the folder that holds data.noun
#   categories: [my-words.csv]

stability:
  runs: 3  # the default of 10 gives finer confidence, and takes three times as long

# naming:
#   model: HuggingFaceTB/SmolLM2-135M-Instruct

# alignment:
#   k: [3, 5, 10, 50]

# health:
#   corpus: [my-texts.txt]  # to tell which broken tokens matter
#   repair: [gpt2]

# compare:  # what training changed. List both models above.
#   studies:
#     - {before: distilbert-base-uncased, after: distilbert-sst2}

# search:
#   backend: auto
#   shards: 8  # jobs for one large search, on a cluster

audit:
  studies:
    - model: distilbert-sst2  # with no more, the four shipped sets of terms and a screen
      screen: only  # of the whole vocabulary
    - model: gpt2
      terms: religions  # or countries, nationalities, first_names, or your own list or file
      # texts: my-texts.txt  # your own sentences, in place of the shipped templates

# shortcuts:  # the concepts that a classifier leans on in your own texts
#   studies:
#     - model: distilbert-sst2
#       texts: reviews.csv

edit:
  studies:
    - model: distilbert-sst2
      terms: religions
      passes: 60  # half of the default, to be quick
      # baselines: [midpoint]  # or resample, leace
      # To pass its proof, a classifier needs labelled texts that hold the terms.
      # labelled: reviews.csv

debias:
  data: demo  # model-written samples, not evidence. "real" uses BBQ, CrowS-Pairs and CoNLL-2003.
  # For a quick demonstration. With real data, remove these two sections, and 'seeds' below.
  bias: {scenes_per_template: 1, second_prompt: null}
  fine_tuning: {epochs: 1, max_train_sentences: 32}
  experiments:
    - name: nationalities
      model: albert-base-v2  # one of the models above
      groups:
        - terms: nationalities
        # Or choose communities:
        # - words: [Indian, Pakistani]  # how the benchmark mentions the group
        #   seed_words: [sharma, khan]  # their communities are edited
      methods: [resample]  # or equalise, midpoint, leace
      seeds: 1
      strengths: [1]
      tied_output: follow  # or keep: an output layer that shares the table stays as it was
      export: false  # true saves each edited model

tasks:
  studies:
    - model: albert-base-v2
      text: demo  # for the language model's loss. Give a text file, or "real" for WikiText-2.
      max_sentences: 12  # remove this with a real text
      # benchmarks: [rte, mrpc]  # fine-tunes each arm and seed: hours without a GPU

layers:
  studies:
    - model: albert-base-v2
      corpus: demo  # a small model-written sample. Give a text, CoNLL or CoNLL-U file, or "real".
      concepts: 60  # 1000 suits a real corpus
      # edits: [nationalities/resample-1]  # also follow the communities after this edit
      # neurons: [{name: numbers, tag: "pos:CD"}]
