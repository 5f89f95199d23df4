# Fetching from the Hugging Face hub.
channels:
  - conda-forge
dependencies:
  - python=3.11
  - filelock=4.2.0
  - huggingface_hub=1.32.0
  - numpy=2.4.6
  - pydantic=2.14.1
  - requests=2.34.2
  - tqdm=4.70.1
  - xopen=2.1.0
  - pip
  - pip:
      - gguf==0.19.0
