#pragma once

#include <monro/math/dense.hpp>
#include <monro/math/require.hpp>
#include <monro/math/sparse_solver.hpp>
#include <monro/theory/chain_classes.hpp>

#include <vector>

namespace monro::detail {

/// A sum that also carries its own rounding error (Knuth's two-sum).
struct compensated_sum {
  double high = 0, low = 0;

  void operator+=(double term) {
    const double sum = high + term, part = sum - high;
    low += (high - (sum - part)) + (term - part);
    high = sum;
  }
  [[nodiscard]] double value() const { return high + low; }
};

/// I − P for a sparse chain with one closed class. It works on the chain of jumps, which does not
/// read the diagonal, with one state of many visits held fixed. Rough solutions are refined against
/// residuals in which rounding amounts to a relative change of P's entries, which is harmless.
template <class Rows>
class sparse_system {
  using vector = Eigen::VectorX<typename Rows::Scalar>;

 public:
  sparse_system(const Rows& p, const chain_classes<>& classes)
      : jumps_(p), rate_(vector::Zero(p.rows())), recurrent_(p.rows()) {
    if (classes.count > 1) refuse_several_classes(classes);
    jumps_.prune([](index_t x, index_t y, double) { return x != y; });
    for_each_entry(jumps_, [&](index_t x, index_t, double value) { rate_[x] += value; });
    for_each_entry(jumps_, [&](index_t x, index_t, double& value) { value /= rate_[x]; });
    for (index_t x = 0; x < p.rows(); ++x) {
      recurrent_[x] = classes.class_of[x] == 0;
      if (rate_[x] == 0) rate_[x] = 1;  // the one absorbing state, which becomes the anchor
    }

    Rows system(p.rows(), p.rows());
    system.setIdentity();
    system -= jumps_;
    choose_anchor(system);
    system.prune(
        [&](index_t x, index_t y, double) { return x == y || (x != anchor_ && y != anchor_); });
    solver_.set_matrix(system);
    require_connected();

    law_ = vector::Unit(p.rows(), anchor_);
    refine(law_, true, [&](const vector& visits) { return balance(visits); });
    law_ = law_.array().max(0) * recurrent_.array() * (rate_.minCoeff() / rate_.array());
    law_ /= law_.sum();
  }

  [[nodiscard]] const vector& law() const { return law_; }

  /// Replaces each column g, which must have mean 0, by a solution of (I − P)ρ = g.
  template <class Table>
  void solve(Table& table) {
    for (index_t c = 0; c < table.cols(); ++c) {
      const vector g = table.col(c).cwiseQuotient(rate_);
      vector rho = vector::Zero(g.size());
      refine(rho, false, [&](const vector& x) { return poisson_defect(x, g); });
      table.col(c) = rho;
    }
  }

 private:
  static constexpr int most_rounds = 40;
  static constexpr const char* too_stiff =
      "the sparse chain is too close to reducible, or mixes too slowly, for its solution to be "
      "trusted; pass it as a dense matrix, which has no such limit";

  /// The recurrent state with most visits before a rare killing, in runs from everywhere.
  void choose_anchor(Rows system) {
    system.diagonal().array() += 1e-13;
    solver_.set_matrix(system);
    const vector visits = solver_.solve(recurrent_, true, 1e-4).cwiseAbs();
    recurrent_.maxCoeff(&anchor_);
    for (index_t x = 0; x < visits.size(); ++x) {
      if (recurrent_[x] > 0 && visits[x] > visits[anchor_]) anchor_ = x;
    }
  }

  /// A small residual proves nothing if a part of the chain is all but cut off. Finding the mean
  /// number of jumps from each state to the anchor, within a factor of 2, shows that none is.
  void require_connected() {
    const vector ones = vector::Ones(rate_.size());
    vector waits = 0 * ones;
    for (int round = 0;; ++round) {
      const vector defect = poisson_defect(waits, ones);
      require(round <= 4 && defect.allFinite(), too_stiff);
      if (defect.cwiseAbs().maxCoeff() <= 0.5) return;
      waits += solver_.solve(defect, false, 1e-4);
    }
  }

  /// Corrects x until the next correction would be rounding, or they stop shrinking when tiny.
  template <class Residual>
  void refine(vector& x, bool transposed, Residual residual) {
    double before = 0;
    for (int round = 0; round < most_rounds; ++round) {
      const vector correction = solver_.solve(residual(x), transposed, 1e-8);
      x += correction;
      const double change = correction.template lpNorm<1>(), size = x.template lpNorm<1>();
      require(math::is_finite(size), too_stiff);
      const double shrink = round == 0 ? 1 : change / before;
      if (change * shrink <= 1e-13 * size) return;
      if (round > 0 && change <= 1e-9 * size && shrink > 0.5) return;
      require(shrink < 1 || round < 3, too_stiff);
      before = change;
    }
    misuse(too_stiff);
  }

  /// Inflow minus outflow of each state but the anchor.
  [[nodiscard]] vector balance(const vector& visits) const {
    std::vector<compensated_sum> net(visits.size());
    for_each_entry(jumps_, [&](index_t x, index_t y, double chance) {
      const volatile double flow = visits[x] * chance;  // the same rounded number on both sides
      net[x] += -flow;
      net[y] += flow;
    });
    return without_anchor(net);
  }

  /// g − (I − Q)ρ at each state but the anchor.
  [[nodiscard]] vector poisson_defect(const vector& rho, const vector& g) const {
    std::vector<compensated_sum> net(g.size());
    for (index_t x = 0; x < g.size(); ++x) net[x] += g[x];
    for_each_entry(jumps_,
                   [&](index_t x, index_t y, double q) { net[x] += q * (rho[y] - rho[x]); });
    return without_anchor(net);
  }

  [[nodiscard]] vector without_anchor(const std::vector<compensated_sum>& sums) const {
    vector values(std::ssize(sums));
    for (index_t x = 0; x < values.size(); ++x) values[x] = x == anchor_ ? 0 : sums[x].value();
    return values;
  }

  Rows jumps_;
  vector rate_, recurrent_, law_;
  index_t anchor_ = 0;
  sparse_solver<Rows> solver_;
};

}  // namespace monro::detail
