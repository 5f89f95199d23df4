# A job's memory and time: the sum of each factor times its term. The quantities in the terms come
# from workflow/rules/sizes.smk, and "start" is 1. benchmarks/fit_costs.py fits the factors.
read_embeddings:
  mem_mb:
    start: 214.0
    values: 4.54e-06
  seconds:
    start: 0.642
    values: 1.45e-08
find_neighbours:
  mem_mb:
    start: 312.0
    tokens*width: 4.64e-06
    tokens*k: 3.19e-05
  seconds:
    start: 1.63
    tokens*tokens*width*share/threads: 1.46e-11
    tokens*k: 0.0
approximate_neighbours:
  mem_mb:
    start: 578.0
    tokens*width: 4.51e-06
    tokens*k: 1.91e-05
  seconds:
    start: 1.73
    tokens*root_tokens*width*probes/threads: 1.03e-10
weigh_graph:
  mem_mb:
    start: 184.0
    tokens*k: 6.12e-05
  seconds:
    start: 0.713
    tokens*k: 1.14e-07
split_first_level:
  mem_mb:
    start: 235.0
    tokens*k: 1.94e-05
    tokens*k*other_algorithm: 0.000515
  seconds:
    start: 0.831
    tokens*k: 1.24e-07
    tokens*k*other_algorithm: 1.47e-05
build_hierarchy:
  mem_mb:
    start: 336.0
    tokens*width: 4.63e-06
    tokens*k: 2.13e-05
    tokens*k*other_algorithm: 0.000333
  seconds:
    start: 0.893
    tokens*tokens*width/threads: 4.56e-13
    tokens*k: 5.23e-07
    tokens*k*other_algorithm: 1.8e-05
build_consensus:
  mem_mb:
    start: 157.0
    tokens*width: 4.69e-06
    tokens*k*workers: 1.84e-05
    tokens*consensus_runs: 0.00111
  seconds:
    start: 6.63
    tokens*tokens*width*consensus_runs/threads: 6.48e-12
    tokens*k*consensus_runs/workers: 0.0
export_tree:
  mem_mb:
    start: 136.0
    tokens: 0.00249
  seconds:
    start: 0.231
    tokens: 1.57e-05
export_graph:
  mem_mb:
    start: 152.0
    tokens*k: 3.78e-05
  seconds:
    start: 1.47
    tokens*k: 9.55e-07
reduce_names:
  mem_mb:
    start: 1300.0
  seconds:
    start: 13.4
reduce_places:
  mem_mb:
    start: 349.0
  seconds:
    start: 3.45
reduce_wordnet:
  mem_mb:
    start: 542.0
  seconds:
    start: 9.61
read_categories:
  mem_mb:
    start: 139.0
    input_bytes: 4.14e-05
  seconds:
    start: 0.483
    input_bytes: 1.07e-06
score_references:
  mem_mb:
    start: 361.0
    tokens: 0.00314
    tokens*width: 8.81e-07
  seconds:
    start: 3.55
    tokens: 3.44e-05
score_forms:
  mem_mb:
    start: 342.0
    tokens: 0.00255
    tokens*width: 0.0
  seconds:
    start: 1.35
    tokens: 2.97e-05
flag_communities:
  mem_mb:
    start: 177.0
    tokens: 0.00351
    tokens*width: 1.09e-07
  seconds:
    start: 0.571
    tokens: 1.86e-05
    tokens*width: 1.66e-08
measure_stability:
  mem_mb:
    start: 339.0
    tokens*width: 4.42e-06
    tokens*k*workers: 2.26e-05
    tokens*k*other_algorithm: 0.000446
  seconds:
    start: 0.0
    tokens*tokens*width*runs/threads: 1.92e-13
    tokens*k*runs/workers: 1.19e-06
    tokens*k*other_algorithm*runs: 3.43e-05
name_communities:
  mem_mb:
    start: 300.0
    tokens: 0.00415
    tokens*width: 5.15e-06
  seconds:
    start: 0.742
    tokens: 1.22e-05
    tokens*width: 3.21e-08
list_findings:
  mem_mb:
    start: 217.0
    tokens: 0.00126
  seconds:
    start: 0.725
    tokens: 3.08e-06
match_pair:
  mem_mb:
    start: 122.0
    rows: 0.00124
  seconds:
    start: 1.72
    rows: 4.03e-06
collect_matches:
  mem_mb:
    start: 145.0
  seconds:
    start: 0.36
align_pair:
  mem_mb:
    start: 301.0
    tokens*width: 5.48e-06
    tokens*k: 0.0
    rows: 0.000797
  seconds:
    start: 0.0
    tokens*tokens*width/threads: 1.1e-11
    rows: 0.0
collect_alignment:
  mem_mb:
    start: 126.0
  seconds:
    start: 0.362
draw_heatmaps:
  mem_mb:
    start: 192.0
  seconds:
    start: 2.46
compare_published:
  mem_mb:
    start: 90.0
  seconds:
    start: 0.1
suggest_names:
  mem_mb:
    start: 648.0
    weights: 4.82e-06
  seconds:
    start: 8.15
    products*suggestions/threads: 1.21e-08
read_bias_items:
  mem_mb:
    start: 136.0
    input_bytes: 1.14e-05
  seconds:
    start: 0.36
    input_bytes: 8.28e-08
read_sentences:
  mem_mb:
    start: 136.0
    input_bytes: 2.16e-05
  seconds:
    start: 0.362
    input_bytes: 2.65e-07
choose_tokens:
  mem_mb:
    start: 163.0
    tokens: 0.00167
  seconds:
    start: 0.596
    tokens: 1.07e-06
make_patches:
  mem_mb:
    start: 277.0
    tokens: 0.000766
    tokens*width: 7.75e-06
  seconds:
    start: 1.29
    tokens: 2.93e-05
    tokens*width: 0.0
export_model:
  mem_mb:
    start: 514.0
    weights: 8.69e-06
  seconds:
    start: 5.6
    weights: 8.32e-09
score_unedited:
  mem_mb:
    start: 584.0
    weights: 7.73e-06
  seconds:
    start: 9.7
    products*item_words/threads: 7.8e-11
score_edit:
  mem_mb:
    start: 740.0
    weights: 9.82e-06
  seconds:
    start: 2.81
    products*item_words*seeds/threads: 7.0e-11
tune_tagger:
  mem_mb:
    start: 625.0
    weights: 2.85e-05
    states*batch_size: 0.000855
  seconds:
    start: 5.85
    products*train_words*epochs/threads: 1.4e-10
score_tuned:
  mem_mb:
    start: 614.0
    weights: 1.26e-05
  seconds:
    start: 6.27
    products*item_words/threads: 1.11e-10
    products*test_words/threads: 4.0e-11
judge_experiment:
  mem_mb:
    start: 165.0
    items*seeds*edits: 0.00628
  seconds:
    start: 0.765
    items*seeds*edits: 0.0005
lay_out_map:
  mem_mb:
    start: 336.0
    tokens*k: 3.69e-05
  seconds:
    start: 0.0
    tokens: 9.9e-05
    tokens*width: 3.65e-08
pack_model:
  mem_mb:
    start: 358.0
    tokens*k: 2.53e-05
  seconds:
    start: 1.41
    tokens: 3.99e-05
publish_model:
  mem_mb:
    start: 529.0
    tokens: 0.0
    tokens*width: 2.34e-06
  seconds:
    start: 4.75
    tokens: 2.13e-05
pack_pair:
  mem_mb:
    start: 96.2
    rows: 0.0016
  seconds:
    start: 0.5
    rows: 1.93e-22
publish_edit:
  mem_mb:
    start: 192.0
  seconds:
    start: 1.4
assemble_report:
  mem_mb:
    start: 179.0
  seconds:
    start: 0.483
export_projector:
  mem_mb:
    start: 165.0
    tokens: 0.002
  seconds:
    start: 0.882
    tokens*width: 3.43e-07
read_corpus:
  mem_mb:
    start: 113.0
    input_bytes: 3.46e-05
  seconds:
    start: 1.24
    input_bytes: 3.78e-07
extract_layers:
  mem_mb:
    start: 599.0
    weights: 5.44e-06
    words: 0.000927
  seconds:
    start: 15.0
    products*words/threads: 3.87e-11
cluster_layers:
  mem_mb:
    start: 314.0
    held*hidden: 2.36e-05
    occurrences*layers: 0.0
  seconds:
    start: 5.47
    held*compared*hidden*layers/threads: 4.3e-11
    occurrences*layers: 4.02e-05
align_concepts:
  mem_mb:
    start: 178.0
    occurrences: 0.00195
  seconds:
    start: 1.2
    occurrences*layers: 1.37e-05
follow_communities:
  mem_mb:
    start: 94.1
    input_bytes: 1.17e-06
  seconds:
    start: 0.8
    occurrences*layers: 0.0
gather_labels:
  mem_mb:
    start: 150.0
  seconds:
    start: 0.578
extend_labels:
  mem_mb:
    start: 530.0
    weights: 4.81e-06
    learnt*concepts: 2.55e-05
  seconds:
    start: 15.0
    learnt*concepts*hidden/threads: 1.23e-09
    products*new_bytes/threads: 5.39e-14
probe_neurons:
  mem_mb:
    start: 541.0
    layers*hidden*probed: 2.79e-06
  seconds:
    start: 3.92
    probe_runs*layers*hidden*probed: 1.76e-08
publish_study:
  mem_mb:
    start: 290.0
    input_bytes: 0.0
  seconds:
    start: 3.36
    input_bytes: 0.0
measure_loss:
  mem_mb:
    start: 775.0
    weights: 9.66e-06
  seconds:
    start: 15.0
    products*characters*arms/threads: 6.68e-12
read_benchmark:
  mem_mb:
    start: 139.0
    input_bytes: 3.75e-05
  seconds:
    start: 0.572
    input_bytes: 5.38e-08
tune_task:
  mem_mb:
    start: 663.0
    weights: 4.51e-05
    states*batch_size*max_length: 9.64e-05
    characters: 2.65e-05
  seconds:
    start: 9.51
    products*characters*epochs/threads: 1.21e-11
score_tasks:
  mem_mb:
    start: 225.0
    input_bytes: 4.82e-05
  seconds:
    start: 1.92
    input_bytes: 1.76e-07
publish_tasks:
  mem_mb:
    start: 281.0
  seconds:
    start: 2.4
