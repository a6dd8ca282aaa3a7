"""Fourier transforms, convolution of sequences, interpolation and window functions."""

import numpy as np

from tests.engine.cases.table import case, complexes, real

EVEN, ODD, SPECTRUM = real(3, 6), real(2, 3, 5), complexes(2, 3, 4)
KNOTS = real(5, prepare=lambda x: x / 10 + np.linspace(-1.5, 1.5, 5))


def windows(m, x, beta):
    return x * m.np.hanning(6), x * m.np.hamming(6), x * m.np.blackman(6), x * m.np.bartlett(6), m.np.kaiser(5, beta)


CASES = [
    case("fft", lambda m, z: (m.np.fft.fft(z), m.np.fft.fft(z, 5, 1, "ortho"), m.np.fft.ifft(z, 3)), SPECTRUM),
    case("fft of reals", lambda m, x: (m.np.fft.fft(x), m.np.fft.fft2(x), m.np.fft.ifft2(x, (2, 7))), EVEN),
    case("fftn", lambda m, z: (m.np.fft.fftn(z), m.np.fft.ifftn(z, (3, 3), (2, 0), "forward")), SPECTRUM),
    case("rfft", lambda m, x: (m.np.fft.rfft(x), m.np.fft.rfft(x, axis=0), m.np.fft.ihfft(x, 5, norm="ortho")), EVEN),
    case("irfft", lambda m, z: (m.np.fft.irfft(z), m.np.fft.irfft(z, 7), m.np.fft.hfft(z, 3, 1)), SPECTRUM),
    case("rfftn", lambda m, x: (m.np.fft.rfftn(x), m.np.fft.rfft2(x, (4, 4), (2, 0), "forward")), ODD),
    case("irfftn", lambda m, z: (m.np.fft.irfftn(z), m.np.fft.irfft2(z, (3, 5), (2, 1), "ortho")), SPECTRUM),
    case(
        "frequencies",
        lambda m, x, d: (m.np.fft.fftshift(x), m.np.fft.ifftshift(x, 1), m.np.fft.fftfreq(5, d), m.np.fft.rfftfreq(6)),
        ODD,
        real(low=1, high=2),
        without=("complex64",),  # A spacing is real.
    ),
    case("convolve", lambda m, a, v: (m.np.convolve(a, v), m.np.convolve(v, a, "same")), real(7), real(4)),
    case("correlate", lambda m, a, v: (m.np.correlate(a, v), m.np.correlate(v, a, "same")), real(7), real(4)),
    case(
        "interp",
        lambda m, x, xp, fp: (
            m.np.interp(x, xp, fp),
            m.np.interp(x, xp, fp, "extrapolate", 7.0),
            m.np.interp(x, xp, fp, period=4.0),
        ),
        real(2, 6),
        KNOTS,
        real(5),
    ),
    case("window functions", windows, EVEN, real(low=1, high=5)),
]
