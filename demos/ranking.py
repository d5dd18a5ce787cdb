"""With few positives, does training on pairs rank them better than a classifier does?"""

import numpy as np
from _show import panels, show

from svmtoolbox import rankroccurve, svmclass
from svmtoolbox.ranking import rankboostAUC, rankboostAUCval, svmroc

rng = np.random.default_rng(0)
y = np.where(rng.random(5400) < 0.06, 1, -1)
x = rng.normal(size=(5400, 2)) + 0.9 * (y[:, None] > 0)
(xapp, xtest), (yapp, ytest) = np.split(x, [400]), np.split(y, [400])
scores = {
    "svmclass": svmclass(xapp, yapp, 1, 1e-7, "gaussian", 2).decision_function(xtest),
    "svmroc": svmroc(xapp, yapp, 0.002, np.inf, 1, 1e-7, "gaussian", 2).predict(xtest),
    "RankBoost": rankboostAUCval(xtest, *rankboostAUC(xapp, yapp, 20)),
}
ax = panels(width=5)
for (name, score), style in zip(scores.items(), [":", "-", "--"]):
    area, tpr, fpr, _ = rankroccurve(score, ytest)
    ax.plot(fpr, tpr, style, label=f"{name}: area {area:.2f}")
    print(f"AUC of {name}: {area:.3f}")
ax.set(xlabel="false positive rate", ylabel="true positive rate", title="6% of positives")
ax.legend()
show()
