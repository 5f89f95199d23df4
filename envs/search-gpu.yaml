# The search back ends faiss_gpu and torch_cuda.
channels:
  - conda-forge
dependencies:
  - python=3.11
  - numba=0.68.0
  - numpy=2.4.6
  - pyarrow=25.0.0
  - pydantic=2.14.1
  - scipy=1.17.1
  - threadpoolctl=3.7.0
  - pip
  - pip:
      - faiss-gpu==1.15.1
      - torch==2.13.0
