/* Decoding: from the mixture's coordinates back to input cells. */
#ifndef SMX_ENCODE_DECODE_H
#define SMX_ENCODE_DECODE_H

#include "encode/encoder.h"

#include <gsl/gsl_rng.h>

/* The inverse of a numeric input's transform. */
double smx_invert_transform(const smx_input *input, double value);

/* Converts the mean and variance of a transformed Gaussian column to those of its input. */
void smx_invert_moments(const smx_input *input, double *mean, double *variance);

/* The probability of each level group, from indicator estimates that may lie outside [0, 1]. */
void smx_compute_group_probabilities(const smx_input *input, const double *indicators,
                                     double probabilities[static SMX_MAX_GROUPS]);

/* Draws a level group with the probabilities of smx_compute_group_probabilities. */
size_t smx_draw_group(const smx_input *input, const double *indicators, gsl_rng *random);

/* Draws inputs `x` given the encoded row `z`. `scratch` holds encoding->columns +
 * encoding->projection.components values. */
void smx_decode(const smx_encoding *encoding, const double *z, gsl_rng *random, double *scratch,
                double *x);

/* Imputes the missing cells of `x`, which was row `row` of the encoder's last tile, and writes
 * their standard deviations to `sd` unless it is NULL. For unprojected columns, `means` and
 * `variances` have the layout of an encoded row and are already in the inputs' units. */
void smx_fill_inputs(const smx_encoder *encoder, size_t row, const double *means,
                     const double *variances, double *x, double *sd);

#endif
