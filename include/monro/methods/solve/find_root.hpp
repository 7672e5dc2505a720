#pragma once

#include <monro/core/result.hpp>
#include <monro/methods/solve/any_archive.hpp>
#include <monro/methods/solve/any_chain.hpp>
#include <monro/methods/solve/options.hpp>

#include <functional>
#include <memory>
#include <optional>

// The solver does not depend on the types of the chain or of θ. A program that defines
// MONRO_SEPARATE_SOLVE everywhere compiles it once, in the one file that includes run.hpp.
#ifdef MONRO_SEPARATE_SOLVE
#define MONRO_SOLVE_LINKAGE
#else
#define MONRO_SOLVE_LINKAGE inline
#endif

namespace monro::detail::root {

/// The user's hooks, as one stopping rule. It is empty if there are none.
using watcher = std::function<std::optional<status>(const step<VectorXd>&)>;

/// The solver behind its one seam.
class any_run {
 public:
  virtual ~any_run() = default;
  [[nodiscard]] virtual bool started() const = 0;
  /// Goes on to the end, or until the watcher gives a verdict.
  virtual solution<VectorXd> go_on(const watcher& watch) = 0;
  /// Everything but the chain.
  virtual void serialize(any_archive& archive) = 0;
  /// Starts from where a state that was saved in version 1 had got to.
  virtual void load_version_1(any_archive& archive) = 0;
};

/// `epsilon` is that of the type in which the chain receives θ. The chain must outlive the run.
MONRO_SOLVE_LINKAGE std::unique_ptr<any_run> find_root(const VectorXd& start, any_chain& chain,
                                                       double epsilon, const solve_options& options,
                                                       const constraints& limits);

}  // namespace monro::detail::root
