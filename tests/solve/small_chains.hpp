#pragma once

#include <monro/chain/markov_chain.hpp>
#include <monro/kernel/iid.hpp>
#include <monro/methods/solve.hpp>
#include <monro/noise/normal.hpp>

#include <Eigen/Core>

#include <cstdint>
#include <functional>
#include <utility>

#include "chains.hpp"

namespace suite {

using Eigen::MatrixXd, Eigen::VectorXd;

// f of θ and of independent standard normals.
inline auto chain_of(std::function<VectorXd(const VectorXd&, const VectorXd&)> f, int d,
                     std::uint64_t seed) {
  return monro::markov_chain(std::move(f), monro::iid(monro::normal{}), VectorXd(VectorXd::Zero(d)),
                             seed);
}

// A scalar h with normal noise of this deviation.
template <class H>
gaussian_chain noisy(H h, std::uint64_t seed, double deviation = 1) {
  return {[h](const VectorXd& theta) -> VectorXd { return VectorXd::Constant(1, h(theta[0])); },
          MatrixXd::Constant(1, 1, deviation), monro::generator(seed)};
}

inline monro::solution<VectorXd> solve_from(double start, gaussian_chain chain,
                                            const monro::solve_options& options) {
  return monro::solve(VectorXd::Constant(1, start), chain, options);
}

// The indicator of state 1, with or without noise of its own.
inline auto two_states(double up, double down, double deviation = 0) {
  struct state {
    int x;
    double y = 0;
  };
  const auto kernel = [=](double theta, state& s, monro::generator& rng) {
    switch_kernel{up, down}(theta, s.x, rng);
    if (deviation > 0) s.y = deviation * monro::standard_normal(rng);
  };
  return monro::markov_chain([](double theta, const state& s) { return s.x + s.y - theta; }, kernel,
                             state{0});
}

}  // namespace suite
