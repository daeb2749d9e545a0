"""Getting scores for genomes: here, from a memo, or on other processes."""
