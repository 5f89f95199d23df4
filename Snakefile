from pathlib import Path

# Optional, since `conceptatlas run --model` and --configfile also work without it.
if Path("config.yaml").exists():

    configfile: "config.yaml"


include: "workflow/Snakefile"


# Snakemake forgets a default target that an included file sets.
workflow.default_target = "all"
