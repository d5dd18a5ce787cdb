"""The SVM toolbox of Stéphane Canu's lecture slides (SVM-KM), with certified optima.

::

    xsup, w, w0, tps, alpha = svmclass(Xapp, yi, C, lambda_, kernel, kerneloption, 1, phi)
    ypred = svmval(Xtest, xsup, w, w0, kernel, kerneloption)

`svmtoolbox.svmkm` has the same names, with the outputs of `svmclass` in the release's order. It
also has those of `svmtoolbox.features`, `svmtoolbox.ranking`, `svmtoolbox.paths` and
`svmtoolbox.wavelets`.
"""

from .conventions.errors import ConvergenceError, SVMWarning
from .data.bases import DataGrid2D, phispan
from .data.scaling import VectorizeCofSVM, normalizeinterval, normalizemeanstd
from .data.splits import CreateDataAppTest, CreateDataAppTestReg, nfcv, nfcvreg
from .data.toys import datasets
from .kernels.functions import normalizekernel, product_kernel, svmkernel
from .machines.classification import svmclass, svmclassL2, svmnuclass
from .machines.evaluation import svmmultival, svmmultivaloneagainstone, svmval
from .machines.linear_programs import LPsvmclass, LPsvmreg
from .machines.multiclass import (
    svmmulticlass,
    svmmulticlassoneagainstall,
    svmmulticlassoneagainstone,
)
from .machines.networks import parzenclass, regsolve, rncalc, rnval
from .machines.oneclass import r2smallestsphere, svmoneclass, svmoneclassval
from .machines.quadratic import monqp, monqpCinfty
from .machines.regression import svmnureg, svmreg, svmregL2, svmsparse
from .machines.synonyms import (
    svmclassL2LS,
    svmclasslib,
    svmclassLS,
    svmclassnpa,
    svmregLS,
    svmvallib,
)
from .neighbours import kernelknn, knn
from .paths.classifier import svmpath
from .projections.discriminant import gda
from .projections.pca import kernelpca, kernelpcaproj
from .scores.confusion import ConfusionMatrix
from .scores.roc import rankroccurve, svmroccurve
from .scores.span import spanestimate
from .selection.select import svmselect
from .storage import svmload, svmsave

__version__ = "0.2.0"

__all__ = [
    "ConfusionMatrix",
    "ConvergenceError",
    "CreateDataAppTest",
    "CreateDataAppTestReg",
    "DataGrid2D",
    "datasets",
    "gda",
    "kernelknn",
    "kernelpca",
    "kernelpcaproj",
    "knn",
    "LPsvmclass",
    "LPsvmreg",
    "monqp",
    "monqpCinfty",
    "nfcv",
    "nfcvreg",
    "normalizeinterval",
    "normalizekernel",
    "normalizemeanstd",
    "parzenclass",
    "phispan",
    "product_kernel",
    "r2smallestsphere",
    "rankroccurve",
    "regsolve",
    "rncalc",
    "rnval",
    "spanestimate",
    "svmclass",
    "svmclassL2",
    "svmclassL2LS",
    "svmclasslib",
    "svmclassLS",
    "svmclassnpa",
    "svmkernel",
    "svmload",
    "svmmulticlass",
    "svmmulticlassoneagainstall",
    "svmmulticlassoneagainstone",
    "svmmultival",
    "svmmultivaloneagainstone",
    "svmnuclass",
    "svmnureg",
    "svmoneclass",
    "svmoneclassval",
    "svmpath",
    "svmreg",
    "svmregL2",
    "svmregLS",
    "svmroccurve",
    "svmsave",
    "svmselect",
    "svmsparse",
    "svmval",
    "svmvallib",
    "SVMWarning",
    "VectorizeCofSVM",
]
