"""Special functions."""

from tests.engine.cases.elementwise import each
from tests.engine.cases.table import MASK, POSITIVE, UNIT, X, case, real, whole

CHANCES, WIDE = real(19, low=0.01, high=0.99), real(19, low=-14, high=6)
# In 16 bits JAX rounds each term of these differences, which then cancel.
HALVES = ("float16", "bfloat16")


def weighted(m, a, b, mask):
    return m.special.logsumexp(a, 1, b, return_sign=True), m.special.logsumexp(a, b=b * b, keepdims=True, where=mask)


def factorials(m, n, x):
    return m.special.polygamma(n, x), m.special.multigammaln(x, 3), m.special.factorial(x)


CASES = [
    each("error functions", "special", "erf erfc erfinv expit", UNIT),
    # JAX takes complex numbers in erfcx and gamma, and keel does not.
    each("erfcx", "special", "erfcx", real(19, low=-1, high=20), without=("complex64",)),
    each("gamma", "special", "gamma", real(19, low=-1.9, high=-1.1), without=("complex64",)),
    each("normal", "special", "ndtr log_ndtr", WIDE),
    each("of chances", "special", "ndtri logit entr", CHANCES),
    each("logarithm of gamma", "special", "gammaln digamma gammasgn", POSITIVE),
    case("factorials", factorials, whole(19, low=0, high=4), real(19, low=1.5, high=4), without=("complex64",)),
    each("beta", "special", "betaln beta", POSITIVE, real(19, low=0.5, high=25), tolerance=5e-5, without=HALVES),
    each("entropies", "special", "xlogy xlog1py rel_entr kl_div", POSITIVE, POSITIVE),
    each("Bessel", "special", "i0 i0e i1 i1e", X),
    each("softmax", "special", "softmax log_softmax logsumexp", X),
    case("weighted logsumexp", weighted, X, real(19, low=-1, high=2), MASK),
]
