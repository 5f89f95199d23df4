site_name: conceptatlas
site_description: Find, audit and edit the concepts in a language model's embeddings.
use_directory_urls: false
exclude_docs: |
  *.py
  __pycache__/

theme:
  name: readthedocs
  highlightjs: false  # It would load a script from another host. Pygments colours the code instead.
extra_css: [site.css]
markdown_extensions:
  - codehilite: {guess_lang: false, noclasses: true}
  - toc: {permalink: true}

# Any warning fails the build.
strict: true
validation:
  omitted_files: warn
  unrecognized_links: warn
  anchors: warn

nav:
  - index.md
  - Tutorials:
      - tutorials/concepts.md
      - tutorials/moderation.md
      - tutorials/ci.md
      - tutorials/shortcuts.md
      - tutorials/fine-tuned.md
  - How to:
      - running.md
      - cluster.md
      - explorer.md
      - annotation.md
      - paper.md
      - development.md
  - Reference:
      - python.md
      - Functions and classes: reference.md
      - Commands: commands.md
      - configuration.md
      - Config keys: keys.md
      - inputs.md
      - outputs.md
      - Rules and their files: files.md
      - limits.md
      - glossary.md
  - Method and results:
      - method.md
      - evaluation.md
      - comparisons.md
      - audit.md
      - shortcuts.md
      - edit.md
      - health.md
      - compare.md
      - debias.md
      - tasks.md
      - layers.md
      - reproduction.md
      - performance.md
