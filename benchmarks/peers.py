"""What each benchmark times: our call, and its peers' on the same data.

Each section yields rows of (task, our call, {peer: its call}).
"""

from dataclasses import replace
from functools import partial

import cvxopt
import numpy as np
import tasks
from scipy import sparse
from sklearn import svm as libsvm
from sklearn.decomposition import KernelPCA
from sklearn.feature_selection import RFE
from sklearn.kernel_ridge import KernelRidge
from sklearn.linear_model import lars_path
from sklearn.metrics.pairwise import laplacian_kernel, rbf_kernel
from sklearn.model_selection import GridSearchCV
from sklearn.multiclass import OneVsRestClassifier
from sklearn.neighbors import KNeighborsClassifier
from tasks import checkerboard, friedman, mixture, public, sinc
from threadpoolctl import threadpool_limits

import svmtoolbox as svm
from svmtoolbox import estimators, features, paths

try:
    from sklearnex import svm as onedal
except ImportError:  # it exists for x86-64 only
    onedal = None

RIDGE = 1e-9


def machines(name, t, *, both=True, **options):
    """The peers' estimators of this name, at their default tolerance."""
    options = {"gamma": t.gamma, "cache_size": 2000, **options}
    modules = {"LIBSVM": libsvm} | ({"oneDAL": onedal} if both and hasattr(onedal, name) else {})
    return {peer: getattr(module, name)(**options) for peer, module in modules.items()}


def fits(name, t, **options):
    return {peer: partial(m.fit, t.x, t.y) for peer, m in machines(name, t, **options).items()}


def classify(t, **options):
    return partial(svm.svmclass, t.x, t.y, t.C, RIDGE, "gaussian", t.sigma, **options)


def some(folder, *names, **options):
    return [task for name in names for task in public(folder, name, **options)]


def gaussian(folder):
    synthetic = [checkerboard(5000), checkerboard(8000, 10, 0.3, 0.1), mixture(1000, 10)]
    synthetic += [
        mixture(3000, 20, 100),
        mixture(5000, 8, width=0.4),
        mixture(8000, 100, 1),
        mixture(2000, 300),
        mixture(6000, 500, 30, spread=5),
    ]
    real = some(folder, "spam", size=1000) + some(folder, *list(tasks.PUBLIC)[1:])
    for t in real + synthetic:
        yield t, classify(t), fits("SVC", t, C=t.C)


def held_out(folder):
    """Tasks that played no part in tuning."""
    chosen = [mixture(1600, 12, 2), mixture(4500, 40, 8, 0.9, spread=5), mixture(14_000, 6, 4, 0.7)]
    chosen += [mixture(7500, 180, 3, spread=6), checkerboard(18_000, 50, 0.4, 0.05)]
    chosen += [replace(t, C=20, sigma=3) for t in some(folder, "magic", size=11_000)]
    chosen += [replace(t, C=5, sigma=2) for t in some(folder, "letter", size=6500)]
    for t in chosen:
        yield t, classify(t), fits("SVC", t, C=t.C)


def other_kernels(folder):
    for t in some(folder, "spam") + some(folder, "magic", size=6000) + [mixture(2000, 20)]:
        d = t.x.shape[1]
        ours = partial(svm.svmclass, t.x, t.y, 1, RIDGE)
        yield f"linear, {t}", partial(ours, "linear"), fits("SVC", t, both=False, kernel="linear")
        peers = fits("SVC", t, both=False, kernel="poly", gamma=1 / d, coef0=1)
        yield f"cubic, {t}", partial(ours, "poly", [3, d**-0.5]), peers
        peers = fits("SVC", t, both=False, kernel=partial(laplacian_kernel, gamma=1 / d))
        yield f"Laplace, {t}", partial(ours, "laplace", d), peers


def small_smo(folder):
    chosen = [
        mixture(100, 5),
        *some(folder, "sonar"),
        mixture(300, 10),
        *some(folder, "spam", size=500),
    ]
    for t in [*chosen, checkerboard(600, 100), mixture(800, 20)]:
        yield t, classify(t, solver="smo"), fits("SVC", t, both=False, C=t.C)


def plain_qp(t):
    size = len(t.y)
    H = rbf_kernel(t.x, gamma=t.gamma) * np.outer(t.y, t.y) + RIDGE * np.eye(size)
    G, h = np.vstack([-np.eye(size), np.eye(size)]), np.repeat([0.0, t.C], size)
    arguments = map(cvxopt.matrix, [H, -np.ones(size), G, h, t.y[None], 0.0])
    return cvxopt.solvers.qp(*arguments, options={"show_progress": False})


def small_default(folder):
    for t in [
        mixture(50, 5),
        mixture(120, 5),
        checkerboard(200, 100),
        *some(folder, "sonar"),
        mixture(250, 10),
    ]:
        yield t, classify(t), {"plain qp": partial(plain_qp, t)}


def precomputed(folder):
    chosen = [
        mixture(300, 10),
        *some(folder, "spam", size=1000),
        *some(folder, "banana", size=2000),
    ]
    for t in [*chosen, *some(folder, "spam", size=3000)]:
        K, size = rbf_kernel(t.x, gamma=t.gamma), len(t.y)
        peers = fits("SVC", replace(t, x=K), both=False, C=t.C, kernel="precomputed")
        cold = partial(svm.svmclass, [], t.y, t.C, RIDGE, "numerical")
        yield f"'numerical', {t}", partial(cold, {"matrix": K}), peers
        H = K * np.outer(t.y, t.y)
        yield f"monqp, {t}", partial(svm.monqp, H, np.ones(size), t.y, 0, t.C, RIDGE), peers


def warm_start(folder):
    """The width has changed by 1%."""
    for t in some(folder, "spam", "banana", "magic") + [mixture(1000, 10), mixture(8000, 100, 1)]:
        changed = classify(replace(t, sigma=1.01 * t.sigma))
        yield t, partial(changed, alphainit=classify(t)()), {"cold": changed}


def on_one_core(call):
    with threadpool_limits(1):
        return call()


def second_core(folder):
    for t in some(folder, "spam", "magic", "fashion") + [mixture(8000, 100, 1)]:
        yield f"one fit, {t}", classify(t), {"one core": partial(on_one_core, classify(t))}
    for t, ours, _ in [*multiclass(folder), *selection(folder)][1::3]:
        yield f"many fits, {t}", ours, {"one core": partial(on_one_core, ours)}


def liblinear(t):
    peer = libsvm.LinearSVC(C=t.C, loss="hinge", max_iter=10**7)
    return {"LIBLINEAR": partial(peer.fit, t.x, t.y)}


def linear(folder):
    real = [replace(t, C=1) for t in some(folder, "spam", "magic", "fashion")]
    made = [mixture(3000, 5, 1), mixture(100_000, 50, 0.1), mixture(1_000_000, 20, 0.001)]
    for t in [*real, *made, tasks.word_counts(10_000), replace(tasks.word_counts(100_000), C=0.01)]:
        yield t, partial(svm.svmclass, t.x, t.y, t.C, RIDGE, "linear"), liblinear(t)


def awkward(folder):
    """Ordinary tasks of kinds that are hard on a working-set solver."""
    repeated = mixture(2000, 30, width=0.4)
    repeated = replace(
        repeated, name="repeated rows", x=np.tile(repeated.x, (3, 1)), y=np.tile(repeated.y, 3)
    )
    for t in [tasks.noisy_plane(20_000, 2, 2, 3), tasks.one_hot_and_year(6000), repeated]:
        yield t, classify(t), fits("SVC", t, both=False, C=t.C)
    t = mixture(3000, 10)
    phi = np.eye(300)[np.arange(3000) % 300]
    yield f"a one-hot basis of 300, {t}", classify(t, phi=phi), fits("SVC", t, both=False, C=t.C)


def basis(folder):
    for t in some(folder, "spam", size=1000) + some(folder, "spam", "magic") + [mixture(3000, 20)]:
        phi = np.column_stack([np.ones(len(t.y)), t.x[:, :9]])
        yield t, classify(t, phi=phi), fits("SVC", t, both=False, C=t.C)


def trained(folder):
    """Each task, with our evaluator and the peers' models."""
    for t in some(folder, "spam", "banana", "magic", "shuttle", "fashion") + [mixture(3000, 20)]:
        model, train = classify(t.first(8000))()[:3], t.first(8000)
        ours = partial(svm.svmval, xsup=model[0], w=model[1], w0=model[2], kerneloption=t.sigma)
        yield t, ours, fits("SVC", train, C=t.C)


def evaluation(folder):
    for t, ours, peers in trained(folder):
        name, fit = peers.popitem()  # the faster on many rows
        yield t, partial(ours, t.x), {name: partial(fit().decision_function, t.x)}


def one_row(folder):
    for t, ours, peers in trained(folder):
        yield (
            t,
            partial(ours, t.x[:1]),
            {"LIBSVM": partial(peers["LIBSVM"]().decision_function, t.x[:1])},
        )


def regression(folder):
    real = [replace(t, x=t.x[:, 1:], y=t.x[:, 0], C=1) for t in some(folder, "magic")]
    for t in [friedman(1000), sinc(1000), friedman(5000, C=1), sinc(20_000), *real]:
        yield (
            f"svmreg, {t}",
            partial(svm.svmreg, t.x, t.y, t.C, 0.1, "gaussian", t.sigma),
            fits("SVR", t, C=t.C),
        )
    for t in [friedman(1000), sinc(5000)]:
        ours = partial(svm.svmnureg, t.x, t.y, t.C * len(t.y), 0.4, "gaussian", t.sigma)
        yield f"svmnureg, {t}", ours, fits("NuSVR", t, C=t.C, nu=0.4)


def nu_and_one_class(folder):
    for t in some(folder, "spam", size=1000) + some(folder, "spam", "magic"):
        ours = partial(svm.svmnuclass, t.x, t.y, 0.35, RIDGE, "gaussian", t.sigma)
        yield f"svmnuclass, {t}", ours, fits("NuSVC", t, nu=0.35)
        ours = partial(svm.svmoneclass, t.x, "gaussian", t.sigma, 0.1)
        yield f"svmoneclass, {t}", ours, fits("OneClassSVM", t, nu=0.1)


def multiclass(folder):
    real = some(folder, "letter", "shuttle", "fashion", binary=False)
    made = [mixture(1000, 10, classes=4), mixture(4000, 20, classes=6, spread=5)]
    made += [mixture(6000, 5, classes=3), mixture(2000, 60, classes=10, spread=8)]
    made += [mixture(8000, 20, classes=26, spread=6), mixture(5000, 20, classes=100, spread=6)]
    for t in made + real:
        t, count = t.first(20_000), int(t.y.max())
        ours = partial(
            svm.svmmulticlassoneagainstone, t.x, t.y, count, t.C, RIDGE, "gaussian", t.sigma
        )
        yield f"one against one, {t}", ours, fits("SVC", t, C=t.C)


def against_all(folder):
    real = some(folder, "letter", "fashion", binary=False, size=5000)
    for t in [mixture(1000, 10, classes=4), mixture(4000, 20, classes=6, spread=5), *real]:
        ours = partial(
            svm.svmmulticlassoneagainstall, t.x, t.y, t.y.max(), t.C, RIDGE, "gaussian", t.sigma
        )
        peer = OneVsRestClassifier(machines("SVC", t, C=t.C)["LIBSVM"], n_jobs=2)
        yield f"training, {t}", ours, {"LIBSVM": partial(peer.fit, t.x, t.y)}
        ours = partial(svm.svmmultival, t.x[:2000], *ours()[:4], "gaussian", t.sigma)
        yield f"svmmultival, {t}", ours, {"LIBSVM": partial(peer.predict, t.x[:2000])}


def components(folder):
    for t, count in zip([mixture(1000, 10), *some(folder, "spam"), mixture(3000, 20)], [5, 5, 20]):
        ours = partial(svm.kernelpca, t.x, "gaussian", t.sigma, n_components=count)
        peer = KernelPCA(count, kernel="rbf", gamma=t.gamma)
        yield f"{count} components, {t}", ours, {"KernelPCA": partial(peer.fit, t.x)}


def selection(folder):
    for t in [
        *some(folder, "spam", size=1000),
        *some(folder, "banana", size=2000),
        *some(folder, "spam"),
        *some(folder, "letter", size=2000, binary=False),
    ]:
        costs, widths = 10.0 ** np.arange(-1, 4), t.sigma * 2.0 ** np.arange(-2, 3)
        grid = {"C": costs, "gamma": 0.5 / widths**2}
        peer = GridSearchCV(libsvm.SVC(cache_size=2000), grid, cv=5, n_jobs=2)
        ours = partial(svm.svmselect, t.x, t.y, costs, [RIDGE], "gaussian", widths)
        yield t, ours, {"GridSearchCV": partial(peer.fit, t.x, t.y)}


def sparse_input(folder):
    rng = np.random.default_rng(0)
    x = sparse.csr_matrix(sparse.random_array((6000, 50_000), density=1e-3, random_state=rng))
    t = tasks.Task("0.1% filled", x, np.sign(x @ rng.normal(size=50_000)), 1, 4)
    yield f"Gaussian, {t}", classify(t), fits("SVC", t, both=False)
    ours = partial(svm.svmclass, x, t.y, 1, RIDGE, "linear")
    yield f"linear, {t}", ours, fits("SVC", t, both=False, kernel="linear")


def drop_in(name, tasks_and_options, then=None):
    """Our estimator of this name and scikit-learn's, with the same parameters."""
    original = KernelPCA if name == "KernelPCA" else getattr(libsvm, name)
    for t, options in tasks_and_options:
        room = {} if name == "KernelPCA" else {"cache_size": 2000}
        pair = getattr(estimators, name)(**options), original(**options, **room)
        ours, theirs = (
            partial(getattr(model.fit(t.x, t.y), then), t.x)
            if then
            else partial(model.fit, t.x, t.y)
            for model in pair
        )
        yield f"{name}, {t}", ours, {"scikit-learn": theirs}


def estimators_at(sizes, then=None):
    for size in sizes:
        two, several, real = (
            mixture(size, 20),
            mixture(size, 20, classes=5, spread=5),
            friedman(size),
        )
        yield from drop_in("SVC", [(two, {}), (several, {})], then)
        yield from drop_in("NuSVC", [(two, {}), (several, {})], then)
        yield from drop_in("SVR", [(real, {})], then)
        yield from drop_in("NuSVR", [(real, {})], then)
        yield from drop_in("OneClassSVM", [(two, {"nu": 0.1})], then)
        yield from drop_in(
            "KernelPCA", [(two, {"n_components": 5, "kernel": "rbf"})], then and "transform"
        )


def small_estimators(folder):
    return estimators_at([200])


def large_estimators(folder):
    return estimators_at([2000, 10_000])


def predicting_estimators(folder):
    return estimators_at([200, 4000], "predict")


def rivals(folder):
    for t in some(folder, "spam", size=1000) + some(folder, "spam"):
        peer = KernelRidge(0.1, kernel="rbf", gamma=t.gamma)
        ours = partial(svm.rncalc, t.x, t.y, "gaussian", t.sigma, 0.1)
        yield f"rncalc, {t}", ours, {"KernelRidge": partial(peer.fit, t.x, t.y)}
        peer = KNeighborsClassifier(3).fit(t.x, t.y)
        ours = partial(svm.knn, t.x, t.y, [1, -1], t.x)
        yield f"knn, {t}", ours, {"KNeighborsClassifier": partial(peer.predict, t.x)}


def elimination(folder):
    for t in mixture(100, 2000, 1), mixture(2000, 100, 0.01):
        ours = partial(features.FeatSelmargin, t.x, t.y, t.C, "poly", 1)
        peer = RFE(libsvm.SVC(kernel="linear", C=t.C), n_features_to_select=1)
        yield t, ours, {"RFE": partial(peer.fit, t.x, t.y)}


def lasso_paths(folder):
    for t, count in (friedman(100, 50), 40), (friedman(500, 1500), 200), (friedman(3000, 300), 250):
        ours = partial(paths.LAR, t.x, t.y, {"type": "nbSV", "borne": count}, nargout=1)
        yield t, ours, {"lars_path": partial(lars_path, t.x, t.y, max_iter=count, method="lasso")}


def cold_fits(t):
    return [classify(replace(t, C=C))() for C in np.geomspace(0.01, 1e4, 100)]


def whole_path(folder):
    for t in [mixture(1000, 10), *some(folder, "spam", "banana", size=1000)]:
        ours = partial(svm.svmpath, t.x, t.y, RIDGE, "gaussian", t.sigma)
        yield t, ours, {"100 cold fits": partial(cold_fits, t)}


SECTIONS = {
    gaussian: "two classes, Gaussian kernel",
    held_out: "the same, on tasks not used in tuning",
    other_kernels: "other kernels",
    linear: "linear kernel, up to a million rows",
    sparse_input: "sparse points",
    awkward: "imbalance, repeats, one-hot columns",
    small_smo: "100 to 800 points, by SMO",
    small_default: "up to 250 points, by cvxopt",
    precomputed: "a given matrix, and monqp",
    basis: "a basis of 10 functions",
    regression: "regression",
    nu_and_one_class: "nu and one-class machines",
    multiclass: "one against one",
    against_all: "one against all",
    evaluation: "svmval, many rows",
    one_row: "svmval, one row",
    selection: "svmselect, 5 x 5 x 5",
    warm_start: "a warm start after a 1% change",
    second_core: "a second core",
    small_estimators: "the six estimators, 200 points",
    large_estimators: "the same, 2000 and 10,000 points",
    predicting_estimators: "their predictions",
    components: "kernel PCA",
    rivals: "rncalc and knn",
    elimination: "linear feature elimination",
    lasso_paths: "LAR",
    whole_path: "svmpath",
}
