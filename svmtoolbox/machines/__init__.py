"""Layer 5: the machines. Each states its problem and reads its model off the solution."""
