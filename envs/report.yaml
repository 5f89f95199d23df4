# Summaries and statistics, the explorer, and the figures and tables to publish.
channels:
  - conda-forge
dependencies:
  - python=3.11
  - matplotlib-base=3.11.2
  - numba=0.68.0
  - numpy=2.4.6
  - pandas=3.0.6
  - plotly=7.1.0
  - pyarrow=25.0.0
  - pydantic=2.14.1
  - scikit-learn=1.9.1
  - scipy=1.17.1
  - threadpoolctl=3.7.0
  - xopen=2.1.0
  - pip
  - pip:
      - spylls==0.1.7
      - wordfreq==3.1.1
