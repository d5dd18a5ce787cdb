"""Beside the machines: toy problems, bases, scaling and splits."""
