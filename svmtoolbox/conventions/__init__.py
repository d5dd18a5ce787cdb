"""Layer 1: how arguments come in, and how results and errors go out."""
