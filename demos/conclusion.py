"""Slide "Conclusion": the SVM against a multilayer perceptron, an RBF network and Parzen."""

import numpy as np
from _show import panels, show, spam
from sklearn.neural_network import MLPClassifier

from svmtoolbox import normalizemeanstd, parzenclass, rncalc, rnval, svmclass, svmval

x, y = spam()
x, yi, ytest = np.log(x + 0.1), y[:2000, 0], y[2000:, 0]
Xapp, Xtest = normalizemeanstd(x[:2000], x[2000:], nargout=2)

svm = svmclass(Xapp, yi, 10, 1e-7, "gaussian", 8, nargout=3)
perceptron = MLPClassifier((50,), early_stopping=True, learning_rate_init=0.01, random_state=0).fit(
    Xapp, yi
)
network = rncalc(Xapp, yi, "gaussian", 8, 0.1)
parzen = parzenclass(Xapp, yi, "gaussian", 1.5)
results = {
    "SVM": (svmval(Xtest, *svm, "gaussian", 8), len(svm.w)),
    "multilayer perceptron": (perceptron.predict(Xtest), 50),
    "RBF network": (rnval(Xapp, Xtest, "gaussian", 8, *network), len(network.c)),
    "Parzen": (svmval(Xtest, *parzen, "gaussian", 1.5), len(parzen.w)),
}

left, right = panels(2, width=5.4, height=3)
for name, (f, terms) in results.items():
    error = np.mean(np.sign(f) != ytest)
    print(f"{name} test error: {error:.4f}\n{name} terms: {terms}")
    left.bar_label(left.barh(name, 100 * error, color="#0072B2"), fmt="%.1f", padding=2)
    right.bar_label(right.barh(name, terms, color="#E69F00"), padding=2)
left.set(xlabel="test error (%)", xmargin=0.15)
right.set(xlabel="kernel terms, or hidden units", xmargin=0.15)
show()
