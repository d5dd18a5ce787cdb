"""Every tuning number of the solvers. They set the speed; the certificate sets the answer.

A gap or a tolerance is a share of the problem's scale, which for a classifier is the margin.
Compiled loops keep the numbers that they read: delete ``__pycache__`` after changing one.
"""

# The choice of a method
RETRIES = 3  # from the certificate's gradient, before the next method takes over
RESCUE = 6000  # variables, up to which a dense solver may take over unasked
QUICK_DENSE = 1000  # variables, up to which every dense solver takes under a second
AIM = 0.9  # of the tolerance: room for the certificate's sums to round differently
KERNEL_ERROR = 0.1  # of the tolerance: past it, kernel values are taken by a slower formula
FEW = 250  # variables, up to which more digits cost nothing, and settle the weights too
FINE = 1e-3  # of the tolerance: those further digits

# Rounding
NOISY = 100  # times the estimated rounding: a gap below this may be impossible to close
DUST = 256  # roundings of the largest weight: this near its bound, a variable is on it
SUM_ROUNDING = 16  # roundings of its terms, within which a sum counts as reached
DRIFT = 64  # roundings, by which an equality may be out before it is restored
NEGLIGIBLE_ENTRY = 1e-14  # of a unit column of the equalities
DEPENDENT = 1e-12  # of the largest singular value: a smaller one is a dependent equality
INCONSISTENT = 1e-9  # relative: equalities that are missed by more have no solution
IN_SPAN = 1e-11  # how far a vector of ones may be from the equalities' span, and be in it
WELL_CONDITIONED = 1e-6  # the least ratio of singular values at which groups replace equalities
CORRECTIONS = 12  # least-squares steps towards the equalities, before a linear program is tried
FREE_CORRECTIONS = 3  # the first of those, which leave alone what rests on a bound

# The growing sample
FIRST_SAMPLE = 600  # points, at least: a smaller problem says little about the next
GROWTH = 4  # from one sample to the next, so that all but the last cost little
SAMPLE_TOL = 1  # a sample is solved only roughly, since the next one will move its answer

# Rounds of the one loop
TINY = 300  # variables, up to which one block holds them all
LEAST_ENTERING = 900  # variables a round: enough work to hide the round's Python
MOST_ENTERING = 2000  # beyond this, many would enter only to leave again
ENTERING_ROOTS = 9  # times sqrt(n) enter, which balances the block against a pass over all rows
ENTERING_SHARE = 0.8  # of the free variables enter: their block has to be computed anyway
DECIDED = 1.5  # rounds' worth of near violators, up to which all of them enter at once
MOST_ROWS = 0.85  # if this share of costly rows is needed, one symmetric block is cheaper
SHRINK_BELOW = 0.7  # of the active variables: fewer undecided ones are worth a loop of their own
LEAST_SPARE, SPARE_SHARE = 40, 0.05  # variables taken in case they violate next; of the free
EARLY = 0.7  # violators for each free variable, above which the free set is still changing
SOME_FREE = 800  # free variables in a working set, while that is so
TIED, MORE_FREE = 0.01, 1600  # a gap below which such violators are ties, and need more partners
ROOM_SHARE = 0.5  # of the largest block: the free variables in a working set, if not all fit
PRESSING = 0.1  # of the gap: no more of them than violate by this much
KEPT_MOVERS = 200  # those that moved most stay in the next working set, if the gap did not halve
WORKING_GAIN = 5  # by which a working set's gap is cut: the others will disturb it
DECIDED_GAIN = 30  # the same, once it holds all near violators
SHRUNK_GAIN = 100  # by which shrunk variables' gap is cut, before all are looked at again
SETTLED = 0.3  # a gap below which few variables change sides, so the block goes to the goal
OUT_OF_REACH = 4  # such gaps: a variable that clears its condition by more needs no exact slope
IN_STEP_COST = 100  # nanoseconds for each entry of their matrices, after which machines part
PATIENCE = 200  # rounds in which the gap must halve, and one more for every ...
PATIENT_VARIABLES = 50  # ... so many variables
LITTLE_PATIENCE = 4  # the same within rounding, or where a round solves its whole set

# Precision
LEAST_SINGLE = 150  # variables, from which a float32 block repays its refinement
MOST_SINGLE, MOST_DOUBLE = 12_000, 7000  # in one block: 576 and 392 MB; well below `jit.TAGS`
SINGLE_SLACK = 0.02  # the error that float32 may leave in the gradient of a resting variable
CLEAR_OF_ERROR = 4  # times the gradient's error: where SMO stops, and float64 measures again
REFINEMENTS = 8  # such passes; each gains three digits or more

# SMO on one block
STRIDE = 1 / 8  # steps for each free variable, between two uses of momentum
LEAST_STRIDE = 20  # steps: a use of momentum costs as much as several
GATHERING = 3  # strides, after which the inertia is one half: Nesterov's schedule
SLIGHT = 0.05  # of the gap: a pair whose slopes differ by less is not worth a step
SWEEPS = 4  # steps for each variable, before a Newton step is thought of
BURST = 2 * 10**8  # entries swept in one compiled call: a tenth of a second, between interrupts
STEP_COST, SWEEP_COST = 50, 0.08  # nanoseconds for a step, and for each byte of its row
NEWTON_COST, CHOLESKY_COST = 1e6, 0.03  # nanoseconds for Newton steps, and for each free^3
AFTER_NEWTON = 0.15  # of that time is SMO's, once it has been seen to crawl
NEWTON_ATTEMPTS = 12  # turns of Newton and SMO, before the active-set method takes the block

# The active-set method
LAST_ROUNDS = 50  # of the method, when it only finishes another's work
ROUNDS, ROUNDS_EACH = 200, 20  # otherwise, and for each variable: a bound on cycling
FUTILE_ROUNDS = 120  # within rounding, where a lucky one may still be certified
STALLS, STALLS_EACH = 50, 20  # rounds without a move at a degenerate vertex; for each equality
WORST_SHARE = 0.1  # of the worst violation, from which a variable may be freed
LEAST_FREED, FREED_SHARE = 4, 1 / 8  # variables of each kind a round; of those that are free
FULL_STEPS = 8  # on one face: the first solves it, and the others refine its digits
BENT_FROM = 30  # variables of a face, from which a bent step beats a new factor at each bound
CANCELLED = 1e-6  # of its terms: a smaller sum has lost too many digits, and needs a new factor
COLUMNS_AHEAD = 48  # of an inverse, solved for at once, since that makes it a matrix product
DAMPED_FROM = 60  # variables of a face: with fewer, an exact step costs too little to save on
DAMPING = 0.2  # such that a slope of this share of the goal takes a typical variable to its bound
BASIC_FLOOR = 1e-2  # the least merit of a variable as a basic one, against the best's
FIRST_SHIFT, SHIFT_GROWTH = 4, 30  # roundings added to a singular Hessian; after each failure
INDEFINITE_SHIFT = 1e-5  # of its diagonal: a Hessian that needs more has negative curvature

# cvxopt
ROUGH_ACCURACY, ACCURACY = 1e-2, 1e-8  # its gap, where the finish is cheap and where it is not
CHEAP_FINISH = 500  # variables, up to which the finish beats further iterations
COLD_DISTANCE = 0.3  # how far the optimum may be from a cold start, between 0 and 1
INTERIOR_ITERATIONS = 60  # it needs 10 to 30, if it converges at all
WIDEST_UNIT = 1e3  # times a variable's natural size: a wider box says nothing of its scale
FAR_BOUND = 1e13  # units: a farther bound is left to the finish
INFEASIBLE = 1e-2  # a residual at which its answer is no use

# A basis: the method of multipliers, then a dense method on the undecided variables
PENALTY = 0.5  # the weight of the equalities' rows, against the kernel's
NARROW_BOX = 0.1  # of the margin: what a variable that crosses its box must at least do
PENALTY_GROWTH, MOST_PENALTY = 4, 1e5  # after a round that gains little; in all
FIRST_PENALISED_GAIN = 10  # by which the first round cuts the gap: its multipliers are guesses
MULTIPLIER_ROUNDS = 40  # each halves the residual, or raises the penalty
AHEAD = 10  # times more accurate than the residual, a round is solved
EXACT_FINISH = 0.01  # of the goal: the dense finish has digits to spare, which save a round
SCREENED = 0.02  # the gap at which SMO hands over
BASIS_BAND = 0.02  # around the margin: these variables count as undecided
MOST_UNDECIDED = 1000  # variables, beyond which SMO beats a dense method
SCREENED_ACCURACY, SCREENED_DISTANCE = 3e-3, 0.01  # cvxopt's gap and distance, from there

# Newton's method in the primal
TALL, TALL_UNDER_RIDGE = 30, 2  # points for each feature, from which it is the quicker
MOST_RANK, MOST_FACTOR_VALUES = 3000, 5 * 10**7  # of the factor: its columns, and 400 MB
RIDGE_HOLDS = 0.1  # of the margin: if ridge times bound is more, few variables reach the bound
MANY_FREE = 800  # variables, below which plain Newton steps are as quick
MOSTLY_FREE = 0.25  # of a sample: a sign that K is nearly singular, if the ridge holds them
HUGE_WEIGHT = 1e4  # margins that one term is worth: another sign
FIRST_DAMPING = 1e-3  # of K's diagonal: a ridge under which Newton converges at once
UNDAMPING = 8  # by which damping falls, so that each step starts near its answer
PRIMAL_BAND = 0.5  # of the gap: a variable that clears its condition by more sits a step out
STALLED = 0.8  # of the last gap: if a step without damping leaves more, L is too coarse
PRIMAL_STEPS = 20  # such falls: 18 digits
DAMPED_ACCURACY, STEP_ACCURACY = 0.3, 1e-3  # of the gap: a step's, on the way to a ridge; others
PRIMAL_NEWTON_STEPS, LINE_STEPS = 100, 60  # bounds on cycling in one step, and in its line search
LINE_ACCURACY = 0.1  # of the first slope along a line: its search ends there
FLAT = 1e-10  # the curvature that a multiplier gets if no variable is free
TRACE_LEFT = 30  # ridges: what the factor may leave of K's trace
PIVOTS, PIVOT_SPREAD = 64, 10  # candidates at a time; how far below the best one may be
PIVOT_ROUNDING = 50  # roundings of the diagonal: a smaller remainder is noise
TRIAL_RANK, SLOW_DECAY = 150, 0.1  # if so many columns leave this share, the rank is not low

# Jacobi's method
JACOBI_FROM = 6000  # variables that must move: fewer cost less in one block
GLANCED_ROWS, LONE = 6, 3  # a row's squares over its diagonal's: 1, or 2 in a regression, and a bit
SAMPLED_SLOPES, MOST_SPILL = 64, 0.2  # of its own change, which is what a step leaves of a slope
JACOBI_STEPS = 12  # a bound on cycling: so many such gains are eight digits

# The central path
CENTRAL_STEPS, USUAL_STEPS = 60, 30  # a bound on cycling; its usual time, in primal Newton steps
CENTRAL_ACCURACY = 1e-11  # of the margin: slopes are then far smaller than any that holds a bound
MOST_CENTRAL = 5000  # features: its Hessian then takes 200 MB
TO_BOUND = 0.99  # of the way to the nearest bound, at most
TRIED_FIRST = 1.5  # times its time goes to the other methods first, which are quicker as a rule
LEAST_LOW_RANK, MOST_LOW_RANK = 40, 300  # of other kernels: after the first's time, it is measured
RANK_SAMPLE = 900  # points on which it is: several times the most
WITH_FACTOR = 3  # times its own estimate is its time, once a factor has to be made
DENSE_PASSES = 1  # nanoseconds for each n^2, to measure an answer in which all ties have weight
ROW_COST, ENTRY_COST = 40, 1  # nanoseconds of a primal step: for each variable; for each entry
PAIR_COST, SPARSE_PAIR_COST = 1 / 80, 7  # and for each pair of entries in a row of its Hessian
CALL_COST = 1e5  # nanoseconds of Python, around a step of any Newton method
TURN_COST = CALL_COST / 3  # the same, around one turn of a bent step

# Coordinate descent
COORDINATE_PENALTY = 0.05  # as PENALTY; more would slow every step
OVERSHOOT, FADING = 1.5, 0.6  # over-relaxation; and what it loses at full inertia, to stay stable
COORDINATE_GATHERING = 25  # as GATHERING, in passes: easy problems end before momentum could help
FIRM = 0.5  # of the worst violation: a variable that presses its bound harder is left out
COORDINATE_GAIN = 100  # by which the violation falls, before all variables are looked at again
PASSES = 12  # over all variables, in which it must: Newton's method in the primal takes some 30
SPARSE_PASSES = 1000  # the same, where Newton's method would have to fill in sparse points
PRIMAL_CALLS = 20  # times CALL_COST: that method's Python, which buys a small problem more passes
FETCHED_AHEAD = 4  # steps, which take about as long as memory does to answer

# Lemke's method
PIVOTS_EACH = 50  # for each row: a bound on cycling
LEAST_PIVOT = 1e-12  # of its column
