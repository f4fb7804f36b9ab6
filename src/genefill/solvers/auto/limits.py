"""How large a matrix each of `auto`'s members can afford, and how roughly they are fitted."""

from genefill.data.dataset import Problem

LONGEST_KERNEL = 7000
"""A kernel between more genes than this takes too much memory and time."""
LONGEST_EXPRESSION_KERNEL = 2000
"""The same for `pair_gp` on expression, where it adds less."""
LONGEST_COVARIANCE = 3000
"""`gaussian_em` inverts a covariance along the short side at every step."""
LARGEST_MAP_FOR_EM = 250
"""On a larger symmetric map `gaussian_em` adds half to the time, and nothing to the accuracy."""

# Members are fitted roughly, since they are fitted to every fold and the stack corrects what is left.
SOFT_IMPUTE_TOLERANCE = 0.03
SOFT_IMPUTE_STEPS = 60
EM_TOLERANCE = 0.01
EM_STEPS = 10


def longest_kernel(problem: Problem) -> int:
    return LONGEST_KERNEL if problem.kind == "interactions" else LONGEST_EXPRESSION_KERNEL
