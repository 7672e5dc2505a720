#pragma once

// A run ends as `diverged` by testing for NaN and infinity, and these flags delete such tests.
// On g++ they also break the argument reduction in xsimd's elementary functions.
#if defined(__FAST_MATH__) || defined(__ASSOCIATIVE_MATH__) || \
    (defined(__FINITE_MATH_ONLY__) && __FINITE_MATH_ONLY__)
#error "monro needs IEEE arithmetic: remove -Ofast and -ffast-math, or append -fno-fast-math"
#endif

/// Marks the functions of a hot loop, whose state stays in registers only when they are inlined.
#if defined(__GNUC__)
#define MONRO_INLINE [[gnu::always_inline]] inline
#else
#define MONRO_INLINE inline
#endif
