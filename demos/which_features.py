"""Which features matter? The label depends on two of ten columns, and on neither alone."""

import numpy as np
from _show import panels, show

from svmtoolbox.features import FeatSelmargin, featselcorrcoeff, svmfit

x = np.random.default_rng(0).normal(size=(200, 10))
y, columns = np.sign(x[:, 3] * x[:, 7]), np.arange(10)
correlated, size = featselcorrcoeff(x, y)
ranked = FeatSelmargin(x, y, 10, "gaussian", 2).ranked
scales = svmfit(x, y, np.full(10, 0.3), 10, "wbfixed", 2).Sigma
heights = {
    "absolute correlation with y": -size[np.argsort(correlated)],
    "rounds survived in elimination": 10 - np.argsort(ranked),
    "scale found by svmfit": scales,
}
for ax, (title, height) in zip(panels(3, height=3), heights.items()):
    ax.bar(columns, height, color=np.where(np.isin(columns, (3, 7)), "#D55E00", "0.6"))
    ax.set(title=title, xlabel="column (3 and 7 matter)", xticks=columns)
    print(
        f"useful among the best two, by {title}: {np.isin(np.argsort(-height)[:2], (3, 7)).sum()}"
    )
show()
