"""Projections in feature space: kernel PCA and kernel discriminant analysis."""
