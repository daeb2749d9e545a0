"""Saving a search, and going on from where it was. See docs/checkpoint-format.md."""
