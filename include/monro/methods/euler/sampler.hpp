#pragma once

#include <monro/core/concepts.hpp>
#include <monro/math/require.hpp>
#include <monro/methods/euler/block.hpp>
#include <monro/methods/euler/moments.hpp>
#include <monro/methods/euler/payoff.hpp>
#include <monro/methods/euler/progress.hpp>
#include <monro/methods/euler/result.hpp>
#include <monro/methods/euler/tally.hpp>
#include <monro/parallel/spread.hpp>
#include <monro/theory/bounds/euler_bound.hpp>

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <type_traits>
#include <utility>
#include <vector>

namespace monro::detail {

/// What the estimators need to know of a payoff besides its values.
struct payoff_facts {
  double weak_order = 1;
  std::function<euler_bound(std::uint64_t steps)> bound = nullptr;
};

/// A model and its payoffs with their types hidden, so that the estimators are compiled once.
struct euler_sampler {
  /// Each call goes on to fresh streams.
  std::function<job_tally(const euler_job&)> run;
  std::vector<payoff_facts> payoffs;
  bool symmetric_noise;
};

template <class Real>
void add_block(payoff_tally& tally, pairing pairs, std::span<const Real> a,
               std::span<const Real> b) {
  const auto of = [&](auto value) { return moments::of(a.size(), value); };
  tally.first += of([&](std::size_t i) { return double{a[i]}; });
  if (pairs == pairing::none) {
    tally.combined = tally.first;
  } else if (pairs == pairing::antithetic) {
    tally.combined += of([&](std::size_t i) { return 0.5 * a[i] + 0.5 * b[i]; });
  } else {
    tally.second += of([&](std::size_t i) { return double{b[i]}; });
    tally.combined += of([&](std::size_t i) { return double{a[i]} - b[i]; });
  }
}

template <class Real>
double sum_of_sizes(double start, std::span<const Real> ends, double weight) {
  double sum = 0;
  for (const Real end : ends) sum += weight * (std::abs(start) + std::abs(end));
  return sum;
}

inline job_tally merge_in_order(const std::vector<job_tally>& parts) {
  job_tally total = parts[0];
  for (std::size_t part = 1; part < parts.size() && !total.failure; ++part) {
    total.failure = parts[part].failure;
    for (std::size_t i = 0; i < parts[part].payoffs.size(); ++i) {
      total.payoffs[i].first += parts[part].payoffs[i].first;
      total.payoffs[i].second += parts[part].payoffs[i].second;
      total.payoffs[i].combined += parts[part].payoffs[i].combined;
    }
    for (std::size_t i = 0; i < total.sizes.size(); ++i) {
      for (const std::size_t side : {0U, 1U}) total.sizes[i][side] += parts[part].sizes[i][side];
    }
  }
  return total;
}

/// The sum of the parts. It replaces them unless the pass was stopped.
inline job_tally close_pass(euler_pass& pass, std::uint64_t width) {
  job_tally total = merge_in_order(pass.parts);
  total.stopped =
      total.count() < (total.failure ? total.failure->path / width * width : pass.job.count);
  pass.finished = !total.stopped;
  if (pass.finished) pass.parts = std::vector{total};
  return total;
}

/// Splits the job's blocks into parts that depend on the job alone, so that neither the bits nor
/// the memory depend on the threads. A part ends at its first failure, or when the monitor stops.
template <Sde Model, class Payoffs, Executor E>
job_tally run_job(const Model& model, const Payoffs& payoffs, const euler_job& job,
                  std::uint64_t seed, std::uint64_t& next_block, const E& executor,
                  euler_pass& pass, euler_monitor& monitor) {
  constexpr double work_of_a_part = 2e4;  // in draws, to outweigh waking a thread
  const std::uint64_t width = block_paths(model);
  const std::uint64_t blocks = (job.count + width - 1) / width;
  const std::uint64_t first_block = std::exchange(next_block, next_block + blocks);
  const double work = static_cast<double>(job.count) * static_cast<double>(job.steps) *
                      static_cast<double>(model.dimension());
  // Only a job of seconds has over 256 parts, which it needs to fill many ranks.
  const auto most_parts = static_cast<std::uint64_t>(std::clamp(work / 1e7, 256.0, 4096.0));
  const auto part_count = static_cast<std::size_t>(
      std::clamp(work / work_of_a_part, 1.0, static_cast<double>(std::min(blocks, most_parts))));
  job_tally empty{std::vector<payoff_tally>(payoff_count(payoffs))};
  if (job.pairs == pairing::coupled) empty.sizes.resize(model.dimension());
  pass.open(job, part_count, empty);
  monitor.start_pass(job.steps, pass.count(), job.count);
  if (pass.finished) return pass.parts[0];
  std::vector<job_tally>& parts = pass.parts;

  const auto run_part = [&](std::size_t part) {
    if (monitor.stopped() || parts[part].failure) return;
    block_simulator simulator(model, payoffs, job.steps, job.pairs);
    job_tally tally = parts[part];
    const std::uint64_t begin = part * blocks / parts.size() + (tally.count() + width - 1) / width;
    const std::uint64_t end = (part + 1) * blocks / parts.size();
    for (std::uint64_t block = begin; block < end && !monitor.stopped(); ++block) {
      tally.failure =
          simulator.run(seed, first_block + block, std::min(width, job.count - block * width));
      if (tally.failure) {
        tally.failure->path += block * width;
        break;
      }
      for (std::size_t i = 0; i < tally.payoffs.size(); ++i) {
        add_block(tally.payoffs[i], job.pairs, simulator.values(0, i),
                  simulator.values(job.pairs == pairing::none ? 0 : 1, i));
      }
      for (std::size_t i = 0; i < tally.sizes.size(); ++i) {
        for (const std::size_t side : {0U, 1U}) {
          tally.sizes[i][side] +=
              sum_of_sizes(coefficients(model.start())[i], simulator.ends(side, i),
                           1 / static_cast<double>(job.count));
        }
      }
      monitor.add(std::min(width, job.count - block * width));
    }
    parts[part] = std::move(tally);
  };
  run_and_share(executor, parts.size(), run_part,
                [&](auto& archive, std::size_t part) { archive(parts[part]); });
  return close_pass(pass, width);
}

template <Sde Model, class P>
payoff_facts facts_of(const Model& model, const P& payoff) {
  constexpr bool path_dependent =
      PathFunctional<std::remove_cvref_t<decltype(plain_payoff(payoff))>>;
  payoff_facts facts;
  if constexpr (path_dependent) {
    facts.weak_order = plain_payoff(payoff).weak_order;
    require_positive("a payoff's weak order", facts.weak_order);
  }
  if constexpr (requires { payoff.constants; }) {
    facts.bound = [&model, &payoff](std::uint64_t steps) {
      return euler_bound(payoff.constants,
                         {model.horizon(), steps, model.noise_dimension(), path_dependent},
                         model.noise());
    };
    facts.bound(1);  // refuses a noise without a constant before any path is run
  }
  return facts;
}

/// The sampler refers to the model, the payoffs, the executor and the record.
template <Sde Model, class Payoffs, Executor E>
euler_sampler make_sampler(const Model& model, const Payoffs& payoffs, std::uint64_t seed,
                           const E& executor, const euler_callback& progress,
                           euler_record& record) {
  std::vector<payoff_facts> facts(payoff_count(payoffs));
  for_each_payoff(payoffs,
                  [&](const auto& payoff, std::size_t i) { facts[i] = facts_of(model, payoff); });
  auto run = [&, seed, next_block = std::uint64_t{0}, passes = std::size_t{0},
              monitor = std::make_shared<euler_monitor>(progress)](const euler_job& job) mutable {
    if (passes == record.size()) record.emplace_back();
    return run_job(model, payoffs, job, seed, next_block, executor, record[passes++], *monitor);
  };
  return {run, std::move(facts), is_symmetric(model.noise())};
}

}  // namespace monro::detail
