"""Layer 2: threads, compilation and progress bars."""
