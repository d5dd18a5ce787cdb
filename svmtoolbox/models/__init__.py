"""Trained models as users hold them: result classes that evaluate themselves."""
