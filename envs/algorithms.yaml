# Community algorithms other than the built-in Louvain.
channels:
  - conda-forge
dependencies:
  - python=3.11
  - networkx=3.6.1
  - numba=0.68.0
  - numpy=2.4.6
  - pyarrow=25.0.0
  - pydantic=2.14.1
  - scipy=1.17.1
  - threadpoolctl=3.7.0
  - pip
  - pip:
      - cdlib==0.4.1
      - igraph==1.0.0
      - leidenalg==0.12.0
