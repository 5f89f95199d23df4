# The analysis of "Discovering Latent Concepts Learned in BERT", on the English Web Treebank:
#   snakemake --cores all layers report --configfile workflow/presets/layers.yaml
models:
  - google-bert/bert-base-cased

layers:
  studies:
    - name: ewt
      model: bert-base-cased
      corpus: real
      neurons: [{name: proper nouns, tag: "upos:PROPN"}]
    # Chunks need CoNLL-2003, and semantic tags and CCG the Parallel Meaning Bank.
    # - {name: conll, model: bert-base-cased, corpus: [eng.testa, eng.testb], neurons: {tag: "ner:PER"}}
    # - {name: pmb, model: bert-base-cased, corpus: [train.conll, dev.conll, test.conll, eval.conll]}
