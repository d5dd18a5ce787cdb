"""Layer 4: one quadratic problem, one certificate, and the methods that solve it."""
