#pragma once

// A run ends as `diverged` by testing for NaN and infinity, and these flags delete such tests.
// On g++ they also break the argument reduction in xsimd's elementary functions.
#if defined(__FAST_MATH__) || defined(__ASSOCIATIVE_MATH__) || \
    (defined(__FINITE_MATH_ONLY__) && __FINITE_MATH_ONLY__)
#error "monro needs IEEE arithmetic: remove -Ofast and -ffast-math, or append -fno-fast-math"
#endif

// g++ 12.1 and 12.2 warn of the deliberately undefined registers in their own AVX-512 header,
// wherever Eigen or xsimd uses them (GCC bug 105593). Only its first inclusion can silence that.
#if defined(__AVX512F__) && !defined(__clang__) && defined(__GNUC__) && __GNUC__ == 12 && \
    __GNUC_MINOR__ < 3
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wmaybe-uninitialized"
#pragma GCC diagnostic ignored "-Wuninitialized"
#include <immintrin.h>
#pragma GCC diagnostic pop
#endif

/// Marks the functions of a hot loop, whose state stays in registers only when they are inlined.
#if defined(__GNUC__)
#define MONRO_INLINE [[gnu::always_inline]] inline
#else
#define MONRO_INLINE inline
#endif
