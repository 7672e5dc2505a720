#pragma once

#include <monro/core/result.hpp>
#include <monro/math/archive.hpp>
#include <monro/math/elementary.hpp>
#include <monro/methods/exponential_family.hpp>
#include <monro/methods/likelihood/bridge.hpp>
#include <monro/methods/likelihood/partition_ratio.hpp>
#include <monro/solver/allowance.hpp>
#include <monro/solver/solver.hpp>

#include <Eigen/Core>

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace monro {

struct bridge_options {
  double error = 0.025;  ///< The Monte Carlo error to reach, in nats.
  std::uint64_t seed = 0;
  int threads = 0;                         ///< 0 is all. The result is the same.
  std::uint64_t max_sweeps = 100'000'000;  ///< Stands for `max_moves` if that is not given.
  /// As in `limits`. A move is a sweep of one replica, free or clamped.
  std::optional<std::uint64_t> max_moves = std::nullopt;
  double max_seconds = math::infinity;
};

struct likelihood_value {
  /// `converged` if the error was reached and the crossings in the two directions agree. Otherwise
  /// `out_of_budget`, `not_mixing` or `stopped` with the best estimate so far, or `diverged`.
  monro::status status = monro::status::out_of_budget;
  double value = math::not_a_number;
  double monte_carlo_error = math::not_a_number;  ///< The standard deviation of the value.
  std::uint64_t sweeps = 0;                       ///< Another name for `moves`.
  std::string reason = {};                        ///< Why it ended so, in words.
  std::uint64_t steps = 0;
  std::uint64_t moves = 0;
};

namespace detail::likelihood {

/// The `Method` of `log_likelihood`: the ratio of the free chains, less that of the clamped ones if
/// there are any. The two share the variance and the budget equally. A step is a visit to a rung,
/// so this is its own chain, length and stopping rule, and as a projection it puts θ on that rung.
class bridge_method {
 public:
  using parameter_type = Eigen::VectorXd;
  using run_type = result<Eigen::VectorXd>;
  static constexpr bool starts_with_next = true;

  bridge_method(const std::vector<rung_sampler>& chains, const Eigen::VectorXd& theta,
                const known_likelihood& known, double error, const limits& given)
      : known_(known.log_likelihood) {
    for (const rung_sampler& each : chains) {
      parts_.emplace_back(bridge(each, theta, known.theta),
                          error / std::sqrt(static_cast<double>(chains.size())),
                          given.max_moves / chains.size());
    }
  }
  bridge_method(const bridge_method&) = delete;
  bridge_method& operator=(const bridge_method&) = delete;

  auto stage(const allowance& /*left*/) {
    return monro::stage(*this, no_gain{}, length_, *this).of_replicas(bridge::replicas);
  }
  void average(const Eigen::VectorXd& /*theta*/, std::uint64_t /*k*/, Eigen::VectorXd& drift) {
    parts_[active_].visit();
    std::fill_n(drift.data(), drift.size(), 0.0);
  }
  bool project(Eigen::VectorXd& theta) const {
    const Eigen::VectorXd& visited = parts_[active_].path().theta();
    if (visited.size() > 0) theta = visited;
    return false;
  }
  std::optional<status> stop(const step<Eigen::VectorXd>& /*taken*/) {
    return plan() ? std::nullopt : std::optional(status::completed);
  }

  std::optional<status> next(const run_type& run, const allowance& /*left*/) {
    if (run.status == status::diverged) return status::diverged;
    return plan() ? std::nullopt : std::optional(verdict());
  }
  bool reopens(const run_type& /*run*/, status ended, const allowance& /*left*/) {
    return plan() || verdict() != ended;
  }

  [[nodiscard]] likelihood_value report(const run_type& run, status outcome,
                                        const allowance& left) const {
    likelihood_value found{outcome, parts_[0].value(), parts_[0].error(), left.moves()};
    if (parts_.size() > 1) {
      found.value -= parts_[1].value();
      found.monte_carlo_error = std::hypot(found.monte_carlo_error, parts_[1].error());
    }
    found.value += known_;
    const char* const shortage = planned_ ? left.shortage(run) : "the moves ran out";
    found.reason =
        outcome == status::converged  ? "the error is reached, and the two directions agree"
        : outcome == status::diverged ? "a statistic or a weight was not finite"
        : outcome == status::not_mixing
            ? "the two directions of crossing disagree, with as many sweeps as the budget allows"
            : message(shortage, " before the error was reached");
    return found;
  }

  template <class Archive>
  void serialize(Archive& archive) {
    archive_same(archive, parts_.size(), "bridges");
    archive_fields(archive, "known active planned free", known_, active_, planned_, parts_[0]);
    if (parts_.size() > 1) archive_fields(archive, "clamped", parts_[1]);
    require_sound(active_ < parts_.size(), "the bridge in use");
  }

  /// Reads version 1 from after the model to its end, and returns its counts. `load_chains(i)`
  /// reads the replicas of part i.
  template <class Archive, class Load>
  run_type read_version_1(Archive& archive, Load load_chains) {
    version_1_reader in(archive);
    run_type counts;
    known_ = in.template next<double>();
    counts.steps = in.template next<std::uint64_t>();
    counts.moves = in.template next<std::uint64_t>();
    for (std::size_t i = 0; i < parts_.size(); ++i) parts_[i].read(in, [&] { load_chains(i); });
    return counts;
  }

 private:
  struct no_gain {
    double operator()(std::uint64_t /*n*/) const { return 0; }
  };
  struct planned_length {
    const bridge_method* method;

    std::uint64_t operator()(std::uint64_t /*n*/, const Eigen::VectorXd& /*theta*/) const {
      return method->parts_[method->active_].length();
    }
  };

  // Turns to the first part that has a visit to make, if any has.
  bool plan() {
    for (std::size_t i = 0; i < parts_.size(); ++i) {
      if (!parts_[i].plan()) continue;
      active_ = i;
      return planned_ = true;
    }
    return planned_ = false;
  }

  [[nodiscard]] status verdict() const {
    const status first = parts_.front().verdict();
    return first == status::converged ? parts_.back().verdict() : first;
  }

  double known_;
  std::vector<partition_ratio> parts_;
  std::uint64_t active_ = 0;
  bool planned_ = false;
  planned_length length_{this};
};

}  // namespace detail::likelihood
}  // namespace monro
