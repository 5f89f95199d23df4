# Reducing outside data to tables. The packages under pip are not on conda-forge.
channels:
  - conda-forge
dependencies:
  - python=3.11
  - numpy=2.4.6
  - openpyxl=3.1.5
  - pyarrow=25.0.0
  - pydantic=2.14.1
  - scipy=1.17.1
  - xopen=2.1.0
  - pip
  - pip:
      - clevercsv==0.8.5
      - countrystatecity-countries==2.0.1
      - faker==40.83.0
      - names-dataset==3.3.1
      - pycountry==26.2.16
      - wordfreq==3.1.1
      - sentencex==1.0.32
