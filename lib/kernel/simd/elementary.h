/* exp and log, inline because a call would spill every vector register. */
#ifndef SMX_KERNEL_SIMD_ELEMENTARY_H
#define SMX_KERNEL_SIMD_ELEMENTARY_H

#include "kernel/simd/vector.h"

constexpr int MANTISSA_BITS = SINGLE ? 23 : 52;
constexpr real MANTISSA_UNIT = (real)(1ULL << MANTISSA_BITS);
constexpr real EXPONENT_BIAS = SINGLE ? 127 : 1023;
constexpr real LN_2 = (real)M_LN2;

/* The exponential of an argument below this is 0, which keeps denormals out of later products. */
constexpr real MIN_EXPONENT = SINGLE ? -40 : -460;

/* Replaces up to two panels of x ≤ 0 by eˣ, interleaved to hide the series' latency. NaN gives 0.
 */
INLINE void exp_of_negatives(vector *x, size_t width)
{
    /* The Taylor series on |r| ≤ ½ ln 2, economised by Chebyshev polynomials. */
#if REAL_BYTES == 4
    static const real series[] = {0.00837512889F, 0.0419175297F, 0.166664155F,
                                  0.499988691F,   1.00000004F,   1.0F};
#else
    static const real series[] = {2.7626368812298987e-07,
                                  2.7632653620967225e-06,
                                  2.4801504318888373e-05,
                                  0.0001984119061989548,
                                  0.0013888888932511072,
                                  0.008333333367329769,
                                  0.04166666666657308,
                                  0.1666666666661561,
                                  0.5000000000000006,
                                  1.0000000000000013,
                                  1.0};
#endif
    const real rounding_bias =
        3 * MANTISSA_UNIT / 2; /* leaves the nearest integer n in the low bits */
    vector shifted[2 * WIDTH], r[2 * WIDTH], sum[2 * WIDTH];
    UNROLLED (v, width) {
        shifted[v] = x[v] * (real)M_LOG2E + rounding_bias;
        r[v] = x[v] - (shifted[v] - rounding_bias) * LN_2;
        sum[v] = splat(series[0]);
    }
    UNROLLED (i, sizeof series / sizeof *series - 1)
        UNROLLED (v, width)
            sum[v] = sum[v] * r[v] + series[i + 1];
    UNROLLED (v, width) /* adding n to the exponent multiplies by 2ⁿ */
        x[v] = (vector)(((bits)sum[v] + ((bits)shifted[v] << MANTISSA_BITS)) &
                        (bits)(x[v] > MIN_EXPONENT));
}

/* ln x for normal, positive x: with x = 2ᵉm and m near 1, e ln 2 + 2 artanh((m − 1)/(m + 1)). */
INLINE vector log_of_positive(vector x)
{
    const bits one = (bits)splat(1), integers = (bits)splat(MANTISSA_UNIT);
    const bits biased = ((bits)x + (one - (bits)splat((real)M_SQRT1_2))) >> MANTISSA_BITS;
    const vector exponent = (vector)(biased | integers) - (MANTISSA_UNIT + EXPONENT_BIAS);
    const vector m = (vector)((bits)x - (biased << MANTISSA_BITS) + one);
    const vector s = (m - 1) / (m + 1), square = s * s;
    constexpr size_t terms = SINGLE ? 5 : 10;
    vector sum = splat(0);
    UNROLLED (i, terms)
        sum = sum * square + 2 / (real)(2 * (terms - i) - 1);
    return exponent * LN_2 + s * sum;
}

#endif
