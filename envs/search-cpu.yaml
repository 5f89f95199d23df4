# The search back ends faiss_cpu and torch_cpu, and k-means.
channels:
  - conda-forge
dependencies:
  - python=3.11
  - numba=0.68.0
  - numpy=2.4.6
  - pyarrow=25.0.0
  - pydantic=2.14.1
  - pytorch-cpu=2.13.0
  - scipy=1.17.1
  - threadpoolctl=3.7.0
  - pip
  - pip:
      - faiss-cpu==1.16.1
