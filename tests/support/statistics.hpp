#pragma once

#include <support/catch.hpp>

#include <cmath>
#include <cstddef>

namespace test {

/// Statistical checks allow this many standard errors: a right one fails for 1 seed in 150,000.
inline constexpr double sigmas = 4.5;

/// The same for a standard error that is itself estimated, with 10 degrees of freedom: 1 in 30,000.
inline constexpr double student_sigmas = 7;

/// The mean and variance of independent values.
class sample {
 public:
  void add(double x) {
    const double before = x - mean_;
    mean_ += before / ++count_;
    squares_ += before * (x - mean_);
  }

  [[nodiscard]] double mean() const { return mean_; }
  [[nodiscard]] double variance() const { return squares_ / (count_ - 1); }
  [[nodiscard]] double error() const { return std::sqrt(variance() / count_); }

 private:
  double count_ = 0;
  double mean_ = 0;
  double squares_ = 0;
};

/// Matches a share of `trials` independent events that each have this probability.
inline auto binomial_share(double probability, double trials) {
  return within(probability, sigmas * std::sqrt(probability * (1 - probability) / trials));
}

/// The chi-squared value that is as rare as `sigmas` standard errors (Wilson and Hilferty).
inline double chi_squared_limit(double degrees) {
  const double variance = 2 / (9 * degrees);
  return degrees * std::pow(1 - variance + sigmas * std::sqrt(variance), 3);
}

}  // namespace test

/// Checks that a `test::sample` has this expectation, up to its sampling error and rounding.
#define CHECK_MEAN(values, expected)                                                  \
  do {                                                                                \
    const test::sample checked_sample = values;                                       \
    CHECK_THAT(checked_sample.mean(),                                                 \
               test::within(expected, test::sigmas* checked_sample.error() + 1e-12)); \
  } while (false)
