# The settings are in config.yaml, which workflow/rules/common.smk checks and loads.
include: "workflow/Snakefile"


ENGINE.make_default("all")
