"""Activation functions."""

from tests.engine.cases.elementwise import each
from tests.engine.cases.table import MASK, POSITIVE, X, case, real

WIDE = real(2, 19, low=-8, high=8)


def with_parameters(m, x, p):
    return m.nn.elu(x, p), m.nn.celu(x, p), m.nn.leaky_relu(x, p), m.nn.squareplus(x, p)


def standardized(m, x, mask):
    return (
        m.nn.standardize(x),
        m.nn.standardize(x, (0, 1), where=mask, epsilon=0.1, algorithm="stable"),
        m.nn.standardize(x, mean=x[0], variance=x[1] ** 2 + 1),
    )


CASES = [
    each("piecewise linear", "nn", "identity relu6 leaky_relu hard_tanh hard_sigmoid sparse_sigmoid", WIDE),
    each("piecewise quadratic", "nn", "hard_silu hard_swish sparse_plus", WIDE),
    each("exponential units", "nn", "elu celu selu", X),
    each("smooth", "nn", "softplus log_sigmoid mish soft_sign squareplus swish", WIDE),
    each("log1mexp", "nn", "log1mexp", real(19, low=0.1, high=2)),
    case("with parameters", with_parameters, X, POSITIVE),
    case("glu", lambda m, x: (m.nn.glu(x), m.nn.glu(x, 0)), real(2, 6)),
    case("logmeanexp", lambda m, x, mask: (m.nn.logmeanexp(x), m.nn.logmeanexp(x, 1, mask, True)), X, MASK),
    case("standardize", standardized, X, MASK),
]
