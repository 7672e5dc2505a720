#pragma once

// The driver with every policy that needs neither Eigen nor xsimd, so it compiles quickly.

#include <monro/chain/ensemble.hpp>
#include <monro/chain/markov_chain.hpp>
#include <monro/chain/replicate.hpp>
#include <monro/core/averaged_robbins_monro.hpp>
#include <monro/gain/constant_gain.hpp>
#include <monro/gain/power_gain.hpp>
#include <monro/gain/staged_gain.hpp>
#include <monro/hooks/fixed_coordinates.hpp>
#include <monro/hooks/polyak_average.hpp>
#include <monro/hooks/preconditioner.hpp>
#include <monro/hooks/projection.hpp>
#include <monro/hooks/trace.hpp>
#include <monro/kernel/driven_by.hpp>
#include <monro/kernel/finite_kernel.hpp>
#include <monro/kernel/iid.hpp>
#include <monro/kernel/langevin.hpp>
#include <monro/kernel/metropolis.hpp>
#include <monro/kernel/tempering.hpp>
#include <monro/length/adaptive_length.hpp>
#include <monro/length/exponential_kappa.hpp>
#include <monro/length/fixed_length.hpp>
#include <monro/length/length_rule.hpp>
#include <monro/noise/bounded.hpp>
#include <monro/noise/normal.hpp>
