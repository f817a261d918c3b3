/* Loops over short arrays, where a call into BLAS would cost more than the work. */
#ifndef SMX_BASE_ARRAYS_H
#define SMX_BASE_ARRAYS_H

#include <stddef.h>

static inline double smx_dot(const double *a, const double *b, size_t count)
{
    double sum = 0;
#pragma omp simd reduction(+ : sum)
    for (size_t i = 0; i < count; i++)
        sum += a[i] * b[i];
    return sum;
}

static inline double smx_sum(const double *values, size_t count)
{
    double sum = 0;
#pragma omp simd reduction(+ : sum)
    for (size_t i = 0; i < count; i++)
        sum += values[i];
    return sum;
}

/* to = factor × from. `to` may alias `from`. */
static inline void smx_scale(double *to, const double *from, double factor, size_t count)
{
#pragma omp simd
    for (size_t i = 0; i < count; i++)
        to[i] = factor * from[i];
}

static inline void smx_widen(double *to, const float *from, size_t count)
{
#pragma omp simd
    for (size_t i = 0; i < count; i++)
        to[i] = from[i];
}

/* to += factor × from */
static inline void smx_add_scaled(double *to, const double *from, double factor, size_t count)
{
#pragma omp simd
    for (size_t i = 0; i < count; i++)
        to[i] += factor * from[i];
}

#endif
