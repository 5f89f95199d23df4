# Table 5 of "Aligned at the Start" for albert-base-v2, cut to run on two cores:
#   snakemake --cores all debias --configfile workflow/presets/table5.yaml
models: [albert/albert-base-v2]

debias:
  data: real
  bias:
    crows_pairs_types: [nationality]
    mixed_precision: true
  fine_tuning:
    epochs: 1
    max_wikipedia_sentences: 5000
  experiments:
    - name: south-asian-names
      model: albert-base-v2
      groups:
        - words: [Indian, Pakistani]
          seed_words: [sharma, khan]
          add: [indian, pakistani]
