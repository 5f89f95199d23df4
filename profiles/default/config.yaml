# Snakemake reads this in every run. What a killed job left behind is never worth keeping.
rerun-incomplete: true
