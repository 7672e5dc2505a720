#pragma once

#include <monro/core/concepts.hpp>
#include <monro/math/archive.hpp>

#include <cstddef>
#include <cstdint>
#include <limits>
#include <optional>
#include <string_view>

namespace monro {

/// Why a run ended. Only `converged` promises anything about θ.
enum class status : std::uint8_t {
  completed,           ///< It made the steps asked for, with no stopping rule to judge them.
  stopped,             ///< A stopping rule returned `true`.
  converged,           ///< A stopping rule found the requested accuracy reached.
  no_finite_estimate,  ///< The root lies at infinity.
  not_mixing,          ///< The chain mixes too slowly for its averages to be trusted.
  out_of_budget,       ///< The moves ran out, or the steps did before a stopping rule was met.
  diverged,            ///< A step gave NaN or infinity.
};

constexpr std::string_view to_string(status value) {
  switch (value) {
    case status::completed: return "completed";
    case status::stopped: return "stopped";
    case status::converged: return "converged";
    case status::no_finite_estimate: return "no_finite_estimate";
    case status::not_mixing: return "not_mixing";
    case status::out_of_budget: return "out_of_budget";
    case status::diverged: return "diverged";
  }
  return "unknown";
}

/// The count at which lengths and budgets saturate.
inline constexpr std::uint64_t unlimited = std::numeric_limits<std::uint64_t>::max();

/// What one call of the driver may spend.
struct budget {
  std::uint64_t steps = 0;
  /// The most moves, the sum of k. By default there is no limit with `fixed_length`, and with any
  /// other length it is 10⁹ plus 1000 a step, so that an exploding k ends the run.
  std::optional<std::uint64_t> moves = std::nullopt;
};

/// A step just taken, as observers and stopping rules see it.
template <Parameter Theta>
struct step {
  std::uint64_t n;      ///< Its number, from 1.
  const Theta& theta;   ///< θ_n, after projection.
  const Theta& drift;   ///< The average of f at θ_{n−1}, after preconditioning.
  double gain;          ///< γ_n.
  std::uint64_t k;      ///< Its moves.
  std::uint64_t moves;  ///< All moves so far.
};

/// Where a run stands. Pass it to the driver in place of θ_0 to go on from there.
template <Parameter Theta>
struct result {
  using parameter_type = Theta;

  Theta theta{};  ///< θ after the last good step.
  monro::status status = monro::status::completed;
  std::uint64_t steps = 0;           ///< Good steps so far.
  std::uint64_t moves = 0;           ///< The sum of their k.
  std::uint64_t last_projected = 0;  ///< The last step that a projection changed, or 0.
  std::uint64_t refused_length = 0;  ///< The k that did not fit the budget of moves, or 0.
  std::uint64_t failed_step = 0;     ///< When `diverged`: the step that was not finite,
  std::size_t failed_component = 0;  ///< and its first such component, counted from 0.

  /// Whether a projection acted in the last tenth of the steps. θ is then held by the constraint,
  /// and need not be near a root.
  [[nodiscard]] constexpr bool bound_active() const {
    return last_projected > 0 && steps - last_projected <= steps / 10;
  }

  template <class Archive>
  void serialize(Archive& archive) {
    detail::archive_fields(
        archive,
        "theta status steps moves last_projected refused_length failed_step failed_component",
        theta, status, steps, moves, last_projected, refused_length, failed_step, failed_component);
  }
};

}  // namespace monro
