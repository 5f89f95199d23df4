# As the profile slurm, and with one GPU for each job that searches or runs a model.
executor: slurm
jobs: 100
# The most that one job, or one group of jobs, asks for. Keep the two equal.
cores: 8
max-threads: 8
set-resource-scopes: [_cores=local]
# Downloads at a time, on the login node.
local-cores: 2
# Each retry doubles the memory and the time.
retries: 2
keep-going: true
latency-wait: 60
# On the command line, quotes in a path or a setting would not survive.
slurm-pass-command-as-script: true
# Short jobs share a submission.
groups:
  align_pair: alignments
  read_bias_items: benchmarks
  read_sentences: benchmarks
  read_benchmark: benchmarks
  weigh_graph: hierarchy
  build_hierarchy: hierarchy
  match_pair: matches
  choose_tokens: patches
  make_patches: patches
  read_reference: references
  read_categories: references
  collect_alignment: summaries
  collect_matches: summaries
# How many unconnected jobs of a group go together.
group-components:
  - alignments=10
  - matches=40
  - references=10
  - benchmarks=3
  - summaries=2
# default-resources:
#   slurm_account: my-project
#   slurm_partition: standard
set-resources:
  find_neighbours: &gpu
    gpu: 1
    # slurm_partition: gpu
  align_pair: *gpu
  suggest_names: *gpu
  verify_vocabulary: *gpu
  swap_terms: *gpu
  screen_communities: *gpu
  fit_edit: *gpu
  prove_edit: *gpu
  learn_patches: *gpu
  score_unedited: *gpu
  score_patches: *gpu
  tune_tagger: *gpu
  score_tuned: *gpu
  measure_loss: *gpu
  tune_task: *gpu
  extract_layers: *gpu
  extend_labels: *gpu
