#pragma once

#include <monro/random/generator.hpp>
#include <support/statistics.hpp>

#include <Eigen/Core>

#include <vector>

namespace test {

/// The means of the statistics over 100 batches of sweeps, after one more to settle.
template <class Model>
std::vector<sample> swept_means(Model model, const Eigen::VectorXd& theta, int sweeps) {
  model.prepare(theta);
  auto x = model.data();
  monro::generator rng(5);
  std::vector<sample> means(theta.size());
  for (int batch = -1; batch < 100; ++batch) {
    Eigen::VectorXd sum = Eigen::VectorXd::Zero(theta.size());
    for (int i = 0; i < sweeps; ++i) model.sweep(x, rng, sum);
    for (int t = 0; t < theta.size() && batch >= 0; ++t) means[t].add(sum[t] / sweeps);
  }
  return means;
}

}  // namespace test
