"""Layer 3: the table of kernels, and kernel matrices that are computed on demand."""
