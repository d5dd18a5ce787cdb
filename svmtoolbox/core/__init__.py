"""Each machine as a function from a Gram operator and plain arrays to a `Fit`."""
