"""Standard benchmarks and language-model loss, for a merged or edited table of embeddings."""
