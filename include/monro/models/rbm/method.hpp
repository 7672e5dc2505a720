#pragma once

#include <monro/core/concepts.hpp>
#include <monro/hooks/polyak_average.hpp>
#include <monro/math/archive.hpp>
#include <monro/math/deferred.hpp>
#include <monro/math/require.hpp>
#include <monro/models/gibbs_length.hpp>
#include <monro/models/rbm/assessment.hpp>
#include <monro/models/rbm/chain.hpp>
#include <monro/models/rbm/fit.hpp>
#include <monro/models/rbm/schedule.hpp>
#include <monro/models/rbm/version_1.hpp>
#include <monro/random/generator.hpp>
#include <monro/solver/solver.hpp>

#include <algorithm>
#include <cstdint>
#include <optional>
#include <string>
#include <utility>

namespace monro::detail::restricted {

/// The `Method` of `fit_rbm`. The assessment of each stage's average plans the next stage.
template <Executor E>
class method {
  using Theta = deferred_t<Eigen::VectorXf, E>;

 public:
  using parameter_type = Theta;

  /// The options have their defaults filled in.
  method(rbm_data data, const rbm& first, const rbm_options& options, const E& executor)
      : options_(options),
        best_{first},
        plan_{std::max<std::uint64_t>(shortest_stage, data.rows() / block_rows)},
        chain_(std::move(data), first.hidden, options.seed, executor),
        length_(first.theta, first.visible * first.hidden, options.max_sweeps),
        average_(first.theta, {.power = 1}) {}

  auto stage(const allowance& left) {
    left_ = &left;
    const auto gain = [this](std::uint64_t) { return plan_.gain / chain_.curvature(); };
    const std::uint64_t sweeps =
        std::min(length_.sweeps_left(sweeps_), moves_within(left, training_share) / block_rows);
    return monro::stage(chain_, gain, length_.at_least(plan_.k), *this)
        .of_replicas(block_rows)
        .within(has_converged() || is_late(left) ? 0 : sweeps);
  }

  void observe(const step<Theta>& taken) {
    // Neighbouring iterates are nearly equal, and a sum in double costs a tenth of a step.
    constexpr std::uint64_t thinning = 8;
    sweeps_ = taken.moves;
    last_.reset();
    if (++age_ % thinning == 1) average_.add(taken.theta, static_cast<double>(age_));
  }

  std::optional<status> stop(const step<Theta>& /*taken*/) const {
    if (age_ >= plan_.steps) return status::completed;
    return is_late(*left_) ? std::optional(status::out_of_budget) : std::nullopt;
  }

  /// A stage that a limit ends stays open, so that a larger budget can take it up.
  std::optional<status> next(result<Theta>& run, allowance& left) {
    if (run.status == status::diverged) return status::diverged;
    if (age_ >= plan_.steps) {
      if (length_.sweeps_left(sweeps_) < plan_.k || is_late(left) || lacks_moves(left)) {
        return status::stopped;
      }
      // While the likelihood climbs fast, an assessment only plans a stage and can be rough.
      const assessment found = assess(run, left, plan_.last_change < 2 * options_.tolerance);
      if (last_->cut_short || is_late(left)) return status::stopped;
      if (plan_.update(found, best_.found, options_.tolerance)) run.theta = best_.machine.theta;
      best_ = std::move(last_->better);
      last_.reset();
      age_ = 0;
      average_.start(run.theta);
    }
    return has_converged() ? std::optional(status::converged) : std::nullopt;
  }

  [[nodiscard]] bool reopens(const result<Theta>& /*run*/, status verdict,
                             const allowance& /*left*/) const {
    return verdict != status::diverged && !has_converged();
  }

  void wind_up(const result<Theta>& run, allowance& left) {
    const bool is_assessed = last_ ? !last_->cut_short || is_late(left) || lacks_moves(left)
                                   : age_ == 0 && best_.found.is_made();
    if (!is_assessed) assess(run, left, true);
  }

  [[nodiscard]] rbm_fit report(const result<Theta>& run, status outcome,
                               const allowance& left) const {
    const auto& [machine, found] = last_ ? last_->better : best_;
    const bool disagrees = found.mixing.sweeps > 0 && !found.mixing.agrees();
    rbm_fit fit{.status = disagrees ? status::not_mixing : status::out_of_budget,
                .machine = machine,
                .log_likelihood = found.log_likelihood,
                .log_partition = found.log_partition,
                .mixing = found.mixing,
                .last_change = plan_.last_change,
                .tolerance = options_.tolerance,
                .sweeps = run.moves};
    if (outcome == status::diverged) {
      fit.status = outcome;
      fit.reason = "a step was not finite";
    } else if (has_converged()) {
      fit.status = status::converged;
      fit.reason = "the log-likelihood has levelled off, and fresh chains agree";
    } else {
      fit.reason = length_.shortage(run, plan_.k, left.refused_step() || is_late(left));
      if (disagrees) fit.reason += ", and fresh chains do not agree with chains from the data";
    }
    return fit;
  }

  template <class Archive>
  void serialize(Archive& archive) {
    bool has_last = last_.has_value();
    archive_fields(archive, "best schedule chain length sweeps age average has_last", best_, plan_,
                   chain_, length_, sweeps_, age_, average_, has_last);
    if (!has_last) return last_.reset();
    if (!last_) last_ = {best_};
    archive_fields(archive, "last cut_short lacked_moves_under", last_->better, last_->cut_short,
                   last_->lacked_moves_under);
  }

  /// Returns where the run had got to.
  template <class Archive>
  result<Theta> load_version_1(Archive& archive, std::uint64_t first) {
    read_version_1(archive, first, options_.tolerance, best_, plan_);
    result<Theta> run{best_.machine.theta};
    std::uint64_t stage_start = 0;
    archive(chain_, run, average_, stage_start);
    require_sound(stage_start <= run.steps, "the start of a stage");
    sweeps_ = run.moves;
    age_ = run.steps - stage_start;
    last_.reset();
    return run;
  }

 private:
  // In steps. The first stage also sees every row.
  static constexpr std::uint64_t shortest_stage = 512;

  // The assessment of the present average, which stands until the next step.
  struct last_assessment {
    assessed_machine better;  // than the other, of it and the best
    bool cut_short = false;
    std::optional<std::uint64_t> lacked_moves_under = std::nullopt;  // this `max_moves`
  };

  [[nodiscard]] bool has_converged() const {
    return plan_.levelled_off(options_.tolerance) && best_.found.mixing.agrees();
  }

  static bool is_late(const allowance& left) {
    return left.seconds() >= training_share * left.given().max_seconds;
  }

  [[nodiscard]] bool lacks_moves(const allowance& left) const {
    return last_ && last_->lacked_moves_under >= left.given().max_moves;
  }

  // Sets `last_`, and returns what was found of the average.
  assessment assess(const result<Theta>& run, allowance& left, bool thorough) {
    constexpr std::uint64_t sweeps_a_gradient = 2;  // what it costs
    constexpr std::uint64_t rough_part = 4;
    // Of the tolerance. The margin of a change, 2√2 errors, then takes about a third of it.
    constexpr double wanted_error = 1.0 / 8;
    const std::uint64_t work = std::min(run.moves, options_.max_sweeps) +
                               sweeps_a_gradient * std::min(run.steps, options_.max_sweeps);
    assessor<E> measure{chain_.data(),
                        thorough ? work : work / rough_part,
                        wanted_error * options_.tolerance,
                        generator(options_.seed, 2 + run.steps)(),
                        chain_.executor(),
                        check_budget(left)};
    last_.reset();
    rbm machine{best_.machine.visible, best_.machine.hidden,
                average_.empty() ? run.theta : average_.value()};
    const assessment found = measure(machine);
    last_ = {measure.better(best_, {std::move(machine), found})};
    last_->cut_short = measure.budget.lacked_moves() || measure.budget.lacked_time();
    if (measure.budget.lacked_moves()) last_->lacked_moves_under = left.given().max_moves;
    left.tick();
    return found;
  }

  rbm_options options_;
  const allowance* left_ = nullptr;  // during a stage
  assessed_machine best_;
  schedule plan_;
  rbm_chain<E> chain_;
  gibbs_length<Theta> length_;
  std::uint64_t sweeps_ = 0;
  std::uint64_t age_ = 0;  // the steps of this stage
  polyak_average<Theta> average_;
  std::optional<last_assessment> last_;
};

}  // namespace monro::detail::restricted
