"""How good a classifier is: ROC curves, confusion matrices, the leave-one-out estimate."""
