#pragma once

#include <monro/core/averaged_robbins_monro.hpp>
#include <monro/hooks/polyak_average.hpp>
#include <monro/length/fixed_length.hpp>
#include <monro/math/archive.hpp>
#include <monro/models/rbm/assessment.hpp>
#include <monro/models/rbm/chain.hpp>
#include <monro/models/rbm/fit.hpp>
#include <monro/models/rbm/pace.hpp>
#include <monro/models/rbm/sample.hpp>
#include <monro/parallel/thread_executor.hpp>
#include <monro/random/generator.hpp>

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <utility>

namespace monro {

/// Fits a binary restricted Boltzmann machine by stochastic maximum likelihood, with no tuning. It
/// runs the driver in stages, and assesses the average of each: its log-likelihood, and whether
/// fresh chains agree with chains from the data. `rbm_fit::status` says what it promises.
class rbm_solver {
 public:
  rbm_solver(rbm_data data, std::size_t hidden, const rbm_options& options = {})
      : options_(detail::restricted::settled(options, data, hidden)),
        executor_(options.threads),
        best_{first_machine(data, hidden, options.seed)},
        pace_(std::max<std::uint64_t>(512, data.rows() / rbm_chain<>::batch)),
        chain_(std::move(data), hidden, options.seed, executor_),
        run_{best_.machine.theta},
        average_(run_.theta, {.power = 1}) {}

  /// Goes on until the fit ends. If a hook asks to stop, it returns the best machine assessed so
  /// far with `status::stopped`, and the next call goes on with the bits of an unbroken run.
  template <Watcher<Eigen::VectorXf>... Hooks>
  rbm_fit run(Hooks&&... hooks) {
    time_ = deadline(options_.max_seconds, seconds_);
    rbm_fit fit = stages([&](const budget& limits) {
      const auto gain = [this](std::uint64_t) { return pace_.gain() / chain_.curvature(); };
      const auto in_time = [this](const step<Eigen::VectorXf>&) {
        return time_.past(training_share) ? std::optional(status::out_of_budget) : std::nullopt;
      };
      const auto watch = [this](const step<Eigen::VectorXf>& taken) { add_to_average(taken); };
      run_ = averaged_robbins_monro(run_, chain_, gain, fixed_length(pace_.k()), limits, watch,
                                    hooks..., in_time);
    });
    seconds_ = time_.spent();
    return fit;
  }

  /// Saves the solver between calls of `run`, or loads into one that was constructed with the same
  /// arguments. The budgets may be larger.
  template <class Archive>
  void serialize(Archive& archive) {
    archive(best_, pace_, chain_, run_, average_, stage_start_);
    detail::require_sound(stage_start_ <= run_.steps && run_.steps - stage_start_ <= pace_.steps(),
                          "the start of a stage");
  }

 private:
  using assessed = detail::restricted::assessed;
  using deadline = detail::restricted::deadline;

  // The rest of a time limit is for assessing the last average.
  static constexpr double training_share = 0.8;

  // Independent units with the data's means, and weights just large enough to tell units apart.
  static rbm first_machine(const rbm_data& data, std::size_t hidden, std::uint64_t seed) {
    rbm machine =
        rbm::zero(static_cast<Eigen::Index>(data.columns()), static_cast<Eigen::Index>(hidden));
    const Eigen::ArrayXd means = data.means(0.5);
    const double variance = (means * (1 - means)).sum();
    const double width = std::min({0.2, 2 / std::sqrt(variance), 2 / std::sqrt(hidden)});
    generator rng(seed, 1);
    auto weights = machine.weights();
    for (Eigen::Index i = 0; i < machine.visible; ++i) {
      for (float& w : weights.row(i)) w = static_cast<float>(width * (rng.uniform() - 0.5));
      machine.visible_bias()[i] =
          static_cast<float>(std::log(means[i] / (1 - means[i]))) - weights.row(i).sum() / 2;
      machine.hidden_bias() -= static_cast<float>(means[i]) * weights.row(i).transpose();
    }
    return machine;
  }

  template <class Train>
  rbm_fit stages(const Train& train) {
    while (!(pace_.levelled_off() && best_.mixing.agrees())) {
      if (steps_left() > 0 && (run_.steps == 0 || can_train())) {
        train(budget{steps_left(), sweeps_left()});
        if (run_.status == status::diverged) return report(run_.status, best_);
        if (run_.status != status::out_of_budget) return report(status::stopped, best_);
      }
      if (average_.empty()) return out_of_budget(best_);
      const bool ended = steps_left() > 0 || !can_train();
      // While the likelihood climbs fast, an assessment only sets the pace and can be rough.
      const auto assess = assessor(ended || pace_.last_change() < 2 * options_.tolerance);
      assessed last = assess({best_.machine.visible, best_.machine.hidden, average_.value()});
      // The stage stays open, so that a larger budget can take it up.
      if (ended || time_.past(training_share)) {
        return out_of_budget(assess.better(best_, std::move(last)));
      }
      if (pace_.review(last, best_, options_.tolerance)) run_.theta = best_.machine.theta;
      best_ = assess.better(best_, std::move(last));
      stage_start_ = run_.steps;
      average_.start(run_.theta);
    }
    return report(status::converged, best_);
  }

  [[nodiscard]] detail::restricted::assessor assessor(bool thorough) const {
    const std::uint64_t work = run_.moves + 2 * run_.steps;
    return {chain_.data(),
            thorough ? work : work / 4,
            options_.tolerance / 8,
            generator(options_.seed, 2 + run_.steps)(),
            executor_,
            time_};
  }

  [[nodiscard]] bool can_train() const {
    return sweeps_left() >= pace_.k() && !time_.past(training_share);
  }

  [[nodiscard]] std::uint64_t steps_left() const {
    return stage_start_ + pace_.steps() - run_.steps;
  }

  [[nodiscard]] std::uint64_t sweeps_left() const {
    return options_.max_sweeps - std::min(run_.moves, options_.max_sweeps);
  }

  // Neighbouring iterates are nearly equal, and a sum in double costs a tenth of a step.
  void add_to_average(const step<Eigen::VectorXf>& taken) {
    const std::uint64_t age = taken.n - stage_start_;
    if (age % 8 == 1) average_.observe({age, taken.theta, taken.drift, taken.gain, taken.k, 0});
  }

  [[nodiscard]] rbm_fit out_of_budget(const assessed& found) const {
    return report(found.mixing.agrees() ? status::out_of_budget : status::not_mixing, found);
  }

  [[nodiscard]] rbm_fit report(status outcome, const assessed& found) const {
    return {outcome,      found.machine,       found.log_likelihood, found.log_partition,
            found.mixing, pace_.last_change(), options_.tolerance,   run_.steps,
            run_.moves};
  }

  rbm_options options_;
  thread_executor executor_;
  assessed best_;
  detail::restricted::pace pace_;
  rbm_chain<> chain_;
  result<Eigen::VectorXf> run_;
  polyak_average<Eigen::VectorXf> average_;
  std::uint64_t stage_start_ = 0;
  deadline time_;
  double seconds_ = 0;
};

/// The whole fit in one call.
template <Watcher<Eigen::VectorXf>... Hooks>
rbm_fit fit_rbm(rbm_data data, std::size_t hidden, const rbm_options& options = {},
                Hooks&&... hooks) {
  return rbm_solver(std::move(data), hidden, options).run(hooks...);
}

}  // namespace monro
