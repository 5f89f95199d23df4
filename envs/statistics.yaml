# Scoring tasks, and probing neurons.
channels:
  - conda-forge
dependencies:
  - python=3.11
  - numpy=2.4.6
  - pyarrow=25.0.0
  - pydantic=2.14.1
  - scikit-learn=1.9.1
  - scipy=1.17.1
