"""Which features matter: by elimination, by descent on scales, and by simple statistics."""

from .formulas import FeatSelreglinearL1, featselkernelderivative, r2alpharegL2, spanestimateregL2
from .names import (
    FeatSelmargdif,
    FeatSelmargdif1v1,
    FeatSelmargin,
    FeatSelr2w2,
    FeatSelr2w2diff,
    FeatSelregalpha,
    FeatSelregalphaGD,
    FeatSelregalphaGDrandom,
    FeatSelregmargin,
    FeatSelregmarginGD,
    FeatSelregmarginGDrandom,
    FeatSelregr2w2,
    FeatSelregr2w2GD,
    FeatSelregr2w2GDrandom,
    FeatSelregspanbound,
    FeatSelregspanboundGD,
    FeatSelregspanboundGDrandom,
)
from .scaling import svmfit
from .statistics import featselcorrcoeff, lambdawilks, mwustat, wstat
from .trials import CreateCVtoy

# The spellings that the release's examples use.
featselmargin, featselmargdif, svmfitconj = FeatSelmargin, FeatSelmargdif, svmfit

__all__ = [
    "CreateCVtoy",
    "featselcorrcoeff",
    "featselkernelderivative",
    "FeatSelmargdif",
    "featselmargdif",
    "FeatSelmargdif1v1",
    "FeatSelmargin",
    "featselmargin",
    "FeatSelr2w2",
    "FeatSelr2w2diff",
    "FeatSelregalpha",
    "FeatSelregalphaGD",
    "FeatSelregalphaGDrandom",
    "FeatSelreglinearL1",
    "FeatSelregmargin",
    "FeatSelregmarginGD",
    "FeatSelregmarginGDrandom",
    "FeatSelregr2w2",
    "FeatSelregr2w2GD",
    "FeatSelregr2w2GDrandom",
    "FeatSelregspanbound",
    "FeatSelregspanboundGD",
    "FeatSelregspanboundGDrandom",
    "lambdawilks",
    "mwustat",
    "r2alpharegL2",
    "spanestimateregL2",
    "svmfit",
    "svmfitconj",
    "wstat",
]
