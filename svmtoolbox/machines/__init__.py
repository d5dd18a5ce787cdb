"""The MATLAB names of the machines: each converts, calls the core, and orders the outputs."""
