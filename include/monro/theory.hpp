#pragma once

// The theory of the Markovian algorithm: finite chains, the Gaussian limit, the hypotheses of the
// convergence theorems, and estimates from a run.

#include <monro/statistics/batch_means.hpp>
#include <monro/statistics/r_hat.hpp>
#include <monro/theory/algorithm_time.hpp>
#include <monro/theory/chain_classes.hpp>
#include <monro/theory/chain_summary.hpp>
#include <monro/theory/dobrushin.hpp>
#include <monro/theory/find_root.hpp>
#include <monro/theory/finite_family.hpp>
#include <monro/theory/gaussian_limit.hpp>
#include <monro/theory/hypotheses.hpp>
#include <monro/theory/linear_moments.hpp>
#include <monro/theory/mean_ode.hpp>
#include <monro/theory/mixing.hpp>
#include <monro/theory/mixing_kappa.hpp>
#include <monro/theory/poisson.hpp>
#include <monro/theory/sparse_chain.hpp>
#include <monro/theory/trap.hpp>
#include <monro/theory/tuning.hpp>
