"""The bridge: ``python -m svmtoolbox.matlab DIR`` writes .m functions that call this package."""
