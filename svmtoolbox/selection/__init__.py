"""Choosing the kernel's option, C, lambda and epsilon by cross-validation."""
