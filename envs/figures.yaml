# Summary tables and heatmaps.
channels:
  - conda-forge
dependencies:
  - python=3.11
  - matplotlib-base=3.11.2
  - numpy=2.4.6
  - pandas=3.0.6
  - pyarrow=25.0.0
  - pydantic=2.14.1
  - scipy=1.17.1
  - xopen=2.1.0
