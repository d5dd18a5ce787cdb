"""Beside the machines: toy problems, bases, scaling, splits and scores."""
