# The settings are in config.yaml, which workflow/rules/common.smk checks and loads.
include: "workflow/Snakefile"


# Snakemake forgets a default target that an included file sets.
rule default:
    default_target: True
    input:
        rules.all.input,
    localrule: True
