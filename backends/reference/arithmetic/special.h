// The special functions that libm lacks, by series that favour accuracy over speed.
#ifndef YOKE_BACKENDS_REFERENCE_ARITHMETIC_SPECIAL_H
#define YOKE_BACKENDS_REFERENCE_ARITHMETIC_SPECIAL_H

#include "backends/reference/arithmetic/scalar.h"

Wide wide_bessel_i1e(Wide x);
Wide wide_digamma(Wide x);
Wide wide_erf_inv(Wide x);
Wide wide_polygamma(Wide n, Wide x);
// Hurwitz's: the sum of (q + k)^-s over k from 0.
Wide wide_zeta(Wide s, Wide q);

#endif
