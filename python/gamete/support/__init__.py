"""Helpers that know nothing of searches."""
