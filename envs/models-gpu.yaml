# Running a language model on a GPU. PyPI's torch brings its own CUDA libraries.
channels:
  - conda-forge
dependencies:
  - python=3.11
  - beautifulsoup4=4.15.0
  - numba=0.68.0
  - numpy=2.4.6
  - openpyxl=3.1.5
  - pandas=3.0.6
  - pyarrow=25.0.0
  - pydantic=2.14.1
  - requests=2.34.2
  - scikit-learn=1.9.1
  - scipy=1.17.1
  - threadpoolctl=3.7.0
  - xopen=2.1.0
  - pip
  - pip:
      - accelerate==1.16.0
      - torch==2.13.0
      - transformers==5.27.1
      - clevercsv==0.8.5
      - countrystatecity-countries==2.0.1
      - faker==40.83.0
      - sentencex==1.0.32
      - spylls==0.1.7
      - wordfreq==3.1.1
      - peft==0.22.0
      - protobuf==7.37.1
