# Reading checkpoints, tokenizers and vector files.
channels:
  - conda-forge
dependencies:
  - python=3.11
  - numba=0.68.0
  - numpy=2.4.6
  - openpyxl=3.1.5
  - pyarrow=25.0.0
  - pydantic=2.14.1
  - sentencepiece=0.2.1
  - threadpoolctl=3.7.0
  - xopen=2.1.0
  - pip
  - pip:
      - clevercsv==0.8.5
      - gguf==0.19.0
      - protobuf==7.37.1
      - transformers==5.27.1
