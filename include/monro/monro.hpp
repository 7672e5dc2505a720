#pragma once

// The whole library, but for the header that needs MPI.

#include <monro/bounds.hpp>
#include <monro/driver.hpp>
#include <monro/euler.hpp>
#include <monro/methods/log_likelihood.hpp>
#include <monro/methods/maximum_likelihood.hpp>
#include <monro/methods/solve.hpp>
#include <monro/models/boltzmann.hpp>
#include <monro/models/boltzmann/without_errors.hpp>
#include <monro/models/lattice_field.hpp>
#include <monro/models/network.hpp>
#include <monro/models/noisy_lattice.hpp>
#include <monro/models/noisy_lattice_fit.hpp>
#include <monro/models/pairwise.hpp>
#include <monro/models/rbm.hpp>
#include <monro/noise/correlated_normal.hpp>
#include <monro/theory.hpp>
#include <monro/theory/bounds/finite_chain.hpp>
#include <monro/version.hpp>
