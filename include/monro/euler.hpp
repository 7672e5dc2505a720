#pragma once

// Monte Carlo for the Euler scheme of a diffusion. It needs xsimd and not Eigen.

#include <monro/methods/euler/check.hpp>
#include <monro/methods/euler/euler_chain.hpp>
#include <monro/methods/euler/euler_noise.hpp>
#include <monro/methods/euler/monte_carlo.hpp>
#include <monro/methods/euler/solver.hpp>
#include <monro/methods/euler/tolerance.hpp>
#include <monro/theory/bounds/planning.hpp>
