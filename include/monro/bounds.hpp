#pragma once

// Finite-sample guarantees. Those computed from a finite chain need Eigen, and are apart in
// <monro/theory/bounds/finite_chain.hpp>.

#include <monro/theory/bounds/anytime_stop.hpp>
#include <monro/theory/bounds/average_bound.hpp>
#include <monro/theory/bounds/chain_average_bound.hpp>
#include <monro/theory/bounds/check_field.hpp>
#include <monro/theory/bounds/euler_bound.hpp>
#include <monro/theory/bounds/gain_choice.hpp>
#include <monro/theory/bounds/last_iterate_bound.hpp>
#include <monro/theory/bounds/markov_bound.hpp>
#include <monro/theory/bounds/planning.hpp>
