"""The toolbox's FeatSel names, as rows over four lists of arguments."""

import inspect
from collections.abc import Callable
from typing import Any

from ..conventions.inputs import as_vector
from ..conventions.results import ReturnsAll, returns_all
from ..conventions.training import as_classes, as_signs, check_both_classes, check_present
from ..conventions.types import KernelLike, Numbers, OptionLike, PointsLike, Scalar, Seed
from ..core.multiclass import against_one, pair_rows, rows_by_class
from ..machines.training import as_epsilon
from ..runtime.threads import on_cores
from .arguments import Options, as_cost, as_space
from .criteria import Machine
from .methods import Backward, CountedRanking, Descent, DescentRanking, Ranking, SpanRanking

HELP = """{summary}

Parameters
----------
x : array_like, shape (n, D)
    At most 6000 points, unless the kernel is linear and the criterion needs no matrix.
{labels}, C, kernel, kerneloption, verbose, nargout
    As in {trainer}, with one C for all points. The machine has a plain bias.
opt : struct, optional
{options}

Returns
-------
ranked : ndarray, shape (D,)
    The 0-based columns, best first.
{outputs}

Examples
--------
>>> x = [[1, -1], [-1, -0.9], [0.9, 0.9], [-0.9, 1], [0.1, 1.1]]
>>> {name}(x, {example}, "poly", 1).ranked
array([1, 0])
"""
BACKWARD_OPTIONS = """\
    ``RemoveChunks`` (1, or 'half') columns go in each round, and one at a time once only
    ``StopChunks`` (10) are left. """
HOLDING = """With ``AlphaApprox`` 1, a column is scored with the weights held;
    with 0, by training again without it."""
SLOPE = """``FirstOrderMethod`` is 'scal' (the squared slope in the
    column's scale), 'absscal' or 'absgrad'. The kernel must be 'gaussian' or 'poly'."""
BACKWARD_OUTPUTS = """\
    The columns of one round are listed lowest score first.
others
    ``values``: the score of each column when it was removed, in that order. ``nbsv``, where there
    is one: the number of support vectors of each fit."""
DESCENT_OPTIONS = """\
    The search ends after ``GDitermax`` (20) iterations, or after a move of at most ``GDthresh``
    (0.01) of the scales' norm. The kernel must be 'gaussian' or 'poly'."""
RESTARTS = """
    It keeps the best of ``GDnbiterrandommax`` (5) searches, which the keyword `rng` seeds."""
DESCENT_OUTPUTS = """\
others
    ``values``: their scales. ``nbsv``: the number of support vectors at each of the ``iter``
    iterations. ``NbQP`` and ``NbInv`` count the quadratic programs and the linear systems."""


def _named[**Arguments, Kind: Ranking](
    function: Callable[Arguments, Any], kind: type[Kind], name: str, **parts: str
) -> ReturnsAll[Arguments, Kind]:
    function.__name__ = function.__qualname__ = name
    function.__annotations__["return"] = kind
    regression = "epsilon" in inspect.signature(function).parameters
    usual = {"labels": "y", "trainer": "`svmclassL2`", "example": "[-1, -1, 1, 1, 1], 1"}
    if regression:
        usual = {
            "labels": "y, epsilon",
            "trainer": "`svmregL2`",
            "example": "[-2, -2, 2, 2, 2], 10, 0.1",
        }
    function.__doc__ = HELP.format(name=name, **usual | parts)
    threaded = on_cores(function)
    threaded.__annotations__ = function.__annotations__  # `wraps` loses the edit above
    return returns_all(threaded)


def _backward_help(summary: str, method: Backward) -> dict[str, str]:
    options = BACKWARD_OPTIONS + (SLOPE if method.slope else HOLDING if method.fixed else "")
    return {"summary": summary, "options": options.rstrip(), "outputs": BACKWARD_OUTPUTS}


def _regression(y: Numbers, C: Scalar, epsilon: Scalar, options: Options) -> Machine:
    return Machine(as_vector("y", y), as_cost(C), as_epsilon(epsilon), options.eta)


def _two_classes[Kind: Ranking](
    name: str, kind: type[Kind], method: Backward, summary: str
) -> ReturnsAll[..., Kind]:
    def function(
        x: PointsLike,
        y: Numbers,
        C: Scalar,
        kernel: KernelLike,
        kerneloption: OptionLike,
        verbose: Scalar = 0,
        span: object = None,
        opt: OptionLike = None,
        *,
        nargout: int | None = None,
    ) -> Ranking:
        machine = Machine(as_signs("y", y), as_cost(C))
        check_both_classes("y", machine.y > 0)
        space = as_space(x, len(machine.y), kernel, kerneloption)
        return kind(**method([(machine, space)], Options(opt), verbose))

    return _named(function, kind, name, **_backward_help(summary, method))


def _several_classes[Kind: Ranking](
    name: str, kind: type[Kind], method: Backward, summary: str
) -> ReturnsAll[..., Kind]:
    def function(
        x: PointsLike,
        y: Numbers,
        nbclass: Scalar,
        C: Scalar,
        kernel: KernelLike,
        kerneloption: OptionLike,
        verbose: Scalar = 0,
        span: object = None,
        opt: OptionLike = None,
        *,
        nargout: int | None = None,
    ) -> Ranking:
        (classes, count), cost = as_classes("y", y, nbclass), as_cost(C)
        for label in range(count):
            check_present("y", str(label + 1), classes == label)
        space, members = as_space(x, len(classes), kernel, kerneloption), rows_by_class(classes)
        pairs = (pair_rows(classes, members, [pair]) for pair in against_one(count))
        machines = [(Machine(signs, cost), space.on(rows)) for rows, signs, _ in pairs]
        return kind(**method(machines, Options(opt), verbose))

    parts = {
        "labels": "y, nbclass",
        "trainer": "`svmmulticlassoneagainstone`",
        "example": "[1, 1, 2, 2, 2], 2, 10",
    }
    return _named(function, kind, name, **_backward_help(summary, method), **parts)


def _targets[Kind: Ranking](
    name: str, kind: type[Kind], method: Backward, summary: str
) -> ReturnsAll[..., Kind]:
    def function(
        x: PointsLike,
        y: Numbers,
        C: Scalar,
        epsilon: Scalar,
        kernel: KernelLike,
        kerneloption: OptionLike,
        verbose: Scalar = 0,
        opt: OptionLike = None,
        *,
        nargout: int | None = None,
    ) -> Ranking:
        machine = _regression(y, C, epsilon, Options(opt))
        space = as_space(x, len(machine.y), kernel, kerneloption)
        return kind(**method([(machine, space)], Options(opt), verbose))

    return _named(function, kind, name, **_backward_help(summary, method))


def _descent[Kind: Ranking](
    name: str, kind: type[Kind], criterion: str, bound: str
) -> ReturnsAll[..., Kind]:
    method = Descent(criterion, restarts=name.endswith("random"))

    def function(
        x: PointsLike,
        y: Numbers,
        C: Scalar,
        epsilon: Scalar,
        kernel: KernelLike,
        kerneloption: OptionLike,
        verbose: Scalar = 0,
        opt: OptionLike = None,
        *,
        rng: Seed = None,
        nargout: int | None = None,
    ) -> Ranking:
        machine = _regression(y, C, epsilon, Options(opt))
        space = as_space(x, len(machine.y), kernel, kerneloption)
        return kind(**method(machine, space, Options(opt), verbose, rng))

    function.__kwdefaults__ = {"rng": None if method.restarts else 0, "nargout": None}
    summary = f"Rank columns by the scales that gradient descent finds for {bound}."
    options = DESCENT_OPTIONS + RESTARTS * method.restarts
    return _named(function, kind, name, summary=summary, options=options, outputs=DESCENT_OUTPUTS)


FeatSelmargin = _two_classes(
    "FeatSelmargin",
    CountedRanking,
    Backward(fixed="J", refit="J"),
    "Rank columns by removing those without which the dual objective is least (SVM-RFE).",
)
FeatSelr2w2 = _two_classes(
    "FeatSelr2w2",
    Ranking,
    Backward(fixed="RW", refit="RW"),
    "Rank columns by removing those without which the radius-margin bound is least.",
)
FeatSelmargdif = _two_classes(
    "FeatSelmargdif",
    CountedRanking,
    Backward(slope="W", keep=None),
    "Rank columns by removing those on which norm(w)^2 depends least, down to opt.Nbkeep (0).",
)
FeatSelr2w2diff = _two_classes(
    "FeatSelr2w2diff",
    CountedRanking,
    Backward(slope="RW", keep=1, first_round_first=True),
    "Rank columns by removing those on which the radius-margin bound depends least.",
)
FeatSelmargdif1v1 = _several_classes(
    "FeatSelmargdif1v1",
    CountedRanking,
    Backward(slope="W", signed=True),
    "Rank columns as `FeatSelmargdif` does, adding the slopes of each pair of classes.",
)
FeatSelregmargin = _targets(
    "FeatSelregmargin",
    CountedRanking,
    Backward(fixed="W", refit="W"),
    "Rank columns by removing those without which a regression's norm(w)^2 is least.",
)
FeatSelregalpha = _targets(
    "FeatSelregalpha",
    CountedRanking,
    Backward(fixed="J", refit="A", refits="without opt"),
    "Rank columns by the sum of the multipliers without them; if those are held, by obj.\n\n"
    "As in the release, it trains again only if `opt` asks for that or is left out altogether.",
)
FeatSelregr2w2 = _targets(
    "FeatSelregr2w2",
    Ranking,
    Backward(refit="RA"),
    "Rank columns by R^2 times the sum of the multipliers, after training again without each.",
)
FeatSelregspanbound = _targets(
    "FeatSelregspanbound",
    CountedRanking,
    Backward(fixed="T", refit="T", keep=1, refits="by default", with_kept_value=True),
    "Rank columns by the span bound, smoothed by opt.SEeta (0.001). By default it trains again.",
)

_NORM, _SUM = "norm(w)^2", "the sum of the multipliers"
_RADIUS, _SPAN = f"R^2 times {_SUM}", "the span bound"
FeatSelregmarginGD = _descent("FeatSelregmarginGD", DescentRanking, "W", _NORM)
FeatSelregalphaGD = _descent("FeatSelregalphaGD", DescentRanking, "A", _SUM)
FeatSelregr2w2GD = _descent("FeatSelregr2w2GD", DescentRanking, "RA", _RADIUS)
FeatSelregspanboundGD = _descent("FeatSelregspanboundGD", SpanRanking, "T", _SPAN)
FeatSelregmarginGDrandom = _descent("FeatSelregmarginGDrandom", DescentRanking, "W", _NORM)
FeatSelregalphaGDrandom = _descent("FeatSelregalphaGDrandom", DescentRanking, "A", _SUM)
FeatSelregr2w2GDrandom = _descent("FeatSelregr2w2GDrandom", DescentRanking, "RA", _RADIUS)
FeatSelregspanboundGDrandom = _descent("FeatSelregspanboundGDrandom", SpanRanking, "T", _SPAN)
