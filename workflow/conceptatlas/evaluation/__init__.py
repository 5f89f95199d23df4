"""Evidence for each community: outside data, null models, stability and names."""
