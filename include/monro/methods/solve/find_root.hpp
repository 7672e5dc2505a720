#pragma once

#include <monro/core/result.hpp>
#include <monro/methods/solve/any_chain.hpp>
#include <monro/methods/solve/options.hpp>

#include <functional>
#include <optional>

// The solver does not depend on the types of the chain or of θ. A program that defines
// MONRO_SEPARATE_SOLVE everywhere compiles it once, in the one file that includes run.hpp.
#ifdef MONRO_SEPARATE_SOLVE
#define MONRO_SOLVE_LINKAGE
#else
#define MONRO_SOLVE_LINKAGE inline
#endif

namespace monro::detail::solver {

/// The user's hooks, as one stopping rule.
using watcher = std::function<std::optional<status>(const step<VectorXd>&)>;

/// `epsilon` is that of the type in which the chain receives θ.
MONRO_SOLVE_LINKAGE solution<VectorXd> find_root(const VectorXd& start, any_chain& chain,
                                                 double epsilon, const solve_options& options,
                                                 const watcher& watch);

}  // namespace monro::detail::solver
