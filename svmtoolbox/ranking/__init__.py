"""Scores that put the positives above the negatives: a large area under the ROC curve."""

from .boosting import rankboostAUC, rankboostAUCval
from .machines import svmroc, svmrocCS, svmrocval

__all__ = ["rankboostAUC", "rankboostAUCval", "svmroc", "svmrocCS", "svmrocval"]
