"""The front of a search with several objectives: keeping, thinning and measuring it."""
