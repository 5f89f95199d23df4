read_embeddings:
  mem_mb:
    start: 500
    values: 0
  seconds:
    start: 500
    values: 0
find_neighbours:
  mem_mb:
    start: 500
    tokens*width: 0
    tokens*k: 0
  seconds:
    start: 500
    tokens*tokens*width*share/threads: 0
    tokens*k: 0
approximate_neighbours:
  mem_mb:
    start: 500
    tokens*width: 0
    tokens*k: 0
  seconds:
    start: 500
    tokens*root_tokens*width*probes/threads: 0
weigh_graph:
  mem_mb:
    start: 500
    tokens*k: 0
  seconds:
    start: 500
    tokens*k: 0
split_first_level:
  mem_mb:
    start: 500
    tokens*k: 0
    tokens*k*other_algorithm: 0
  seconds:
    start: 500
    tokens*k: 0
    tokens*k*other_algorithm: 0
build_hierarchy:
  mem_mb:
    start: 500
    tokens*width: 0
    tokens*k: 0
    tokens*k*other_algorithm: 0
  seconds:
    start: 500
    tokens*tokens*width/threads: 0
    tokens*k: 0
    tokens*k*other_algorithm: 0
build_consensus:
  mem_mb:
    start: 500
    tokens*width: 0
    tokens*k*workers: 0
    tokens*consensus_runs: 0
  seconds:
    start: 500
    tokens*tokens*width*consensus_runs/threads: 0
    tokens*k*consensus_runs/workers: 0
export_tree:
  mem_mb:
    start: 500
    tokens: 0
  seconds:
    start: 500
    tokens: 0
export_graph:
  mem_mb:
    start: 500
    tokens*k: 0
  seconds:
    start: 500
    tokens*k: 0
reduce_names:
  mem_mb:
    start: 500
  seconds:
    start: 500
reduce_places:
  mem_mb:
    start: 500
  seconds:
    start: 500
reduce_wordnet:
  mem_mb:
    start: 500
  seconds:
    start: 500
read_categories:
  mem_mb:
    start: 500
    input_bytes: 0
  seconds:
    start: 500
    input_bytes: 0
score_references:
  mem_mb:
    start: 500
    tokens: 0
    tokens*width: 0
  seconds:
    start: 500
    tokens: 0
score_forms:
  mem_mb:
    start: 500
    tokens: 0
    tokens*width: 0
  seconds:
    start: 500
    tokens: 0
flag_communities:
  mem_mb:
    start: 500
    tokens: 0
    tokens*width: 0
  seconds:
    start: 500
    tokens: 0
    tokens*width: 0
measure_stability:
  mem_mb:
    start: 500
    tokens*width: 0
    tokens*k*workers: 0
    tokens*k*other_algorithm: 0
  seconds:
    start: 500
    tokens*tokens*width*runs/threads: 0
    tokens*k*runs/workers: 0
    tokens*k*other_algorithm*runs: 0
name_communities:
  mem_mb:
    start: 500
    tokens: 0
    tokens*width: 0
  seconds:
    start: 500
    tokens: 0
    tokens*width: 0
list_findings:
  mem_mb:
    start: 500
    tokens: 0
  seconds:
    start: 500
    tokens: 0
match_pair:
  mem_mb:
    start: 500
    rows: 0
  seconds:
    start: 500
    rows: 0
collect_matches:
  mem_mb:
    start: 500
  seconds:
    start: 500
align_pair:
  mem_mb:
    start: 500
    tokens*width: 0
    tokens*k: 0
    rows: 0
  seconds:
    start: 500
    tokens*tokens*width/threads: 0
    rows: 0
collect_alignment:
  mem_mb:
    start: 500
  seconds:
    start: 500
draw_heatmaps:
  mem_mb:
    start: 500
  seconds:
    start: 500
compare_published:
  mem_mb:
    start: 500
  seconds:
    start: 500
suggest_names:
  mem_mb:
    start: 500
    weights: 0
  seconds:
    start: 500
    products*suggestions/threads: 0
read_bias_items:
  mem_mb:
    start: 500
    input_bytes: 0
  seconds:
    start: 500
    input_bytes: 0
read_sentences:
  mem_mb:
    start: 500
    input_bytes: 0
  seconds:
    start: 500
    input_bytes: 0
choose_tokens:
  mem_mb:
    start: 500
    tokens: 0
  seconds:
    start: 500
    tokens: 0
make_patches:
  mem_mb:
    start: 500
    tokens: 0
    tokens*width: 0
  seconds:
    start: 500
    tokens: 0
    tokens*width: 0
export_model:
  mem_mb:
    start: 500
    weights: 0
  seconds:
    start: 500
    weights: 0
score_unedited:
  mem_mb:
    start: 500
    weights: 0
  seconds:
    start: 500
    products*item_words/threads: 0
score_edit:
  mem_mb:
    start: 500
    weights: 0
  seconds:
    start: 500
    products*item_words*seeds/threads: 0
tune_tagger:
  mem_mb:
    start: 500
    weights: 0
    states*batch_size: 0
  seconds:
    start: 500
    products*train_words*epochs/threads: 0
score_tuned:
  mem_mb:
    start: 500
    weights: 0
  seconds:
    start: 500
    products*item_words/threads: 0
    products*test_words/threads: 0
judge_experiment:
  mem_mb:
    start: 500
    items*seeds*edits: 0
  seconds:
    start: 500
    items*seeds*edits: 0
lay_out_map:
  mem_mb:
    start: 500
    tokens*k: 0
  seconds:
    start: 500
    tokens: 0
    tokens*width: 0
pack_model:
  mem_mb:
    start: 500
    tokens*k: 0
  seconds:
    start: 500
    tokens: 0
publish_model:
  mem_mb:
    start: 500
    tokens: 0
    tokens*width: 0
  seconds:
    start: 500
    tokens: 0
pack_pair:
  mem_mb:
    start: 500
    rows: 0
  seconds:
    start: 500
    rows: 0
publish_edit:
  mem_mb:
    start: 500
  seconds:
    start: 500
assemble_report:
  mem_mb:
    start: 500
  seconds:
    start: 500
export_projector:
  mem_mb:
    start: 500
    tokens: 0
  seconds:
    start: 500
    tokens*width: 0
