"""Operators are small frozen values; the backends hold their logic."""
