# Table 6 of "Aligned at the Start" on its two cheap tasks, with frozen and with free embeddings:
#   snakemake --cores all tasks report --configfile workflow/presets/table6.yaml
# That is 60 fine-tunes. The preset paper.yaml has the other fifteen tasks.
models:
  - albert/albert-base-v2

tasks:
  studies:
    - &frozen
      name: frozen
      model: albert-base-v2
      benchmarks: [rte, mrpc]
      seeds: 5
    - {<<: *frozen, name: free, freeze_embeddings: false, text: none}
