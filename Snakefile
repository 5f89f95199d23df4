# The settings are in config.yaml, which workflow/rules/config.smk checks and loads.
include: "workflow/Snakefile"


# Snakemake forgets a default target that an included file sets.
workflow.default_target = "all"
