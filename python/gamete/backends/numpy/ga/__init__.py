"""The genetic algorithm's generation."""
