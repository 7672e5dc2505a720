#pragma once

#include <monro/core/result.hpp>
#include <support/archive.hpp>

#include <Eigen/Core>

#include <cstdint>
#include <stdexcept>
#include <string>
#include <utility>

namespace test {

/// Equal for equal bits, NaN included.
template <class... Matrices>
std::string bits_of(const Matrices&... values) {
  return (std::string(reinterpret_cast<const char*>(values.data()), 8 * values.size()) + ...);
}

/// Stops a solver after each step, every third time by a hook that throws, and goes on in a new
/// one, `make(threads)`, that has only the saved bytes. Returns the fit and the number of stops.
template <class Make>
auto step_by_step(Make make) {
  std::string saved;
  for (std::uint64_t stops = 0;; ++stops) {
    auto solver = make(stops % 8 == 1 ? 3 : 1);
    if (stops > 0) load(saved, solver);
    const auto stop = [stops](const monro::step<Eigen::VectorXd>&) {
      if (stops % 3 == 2) throw std::domain_error("stop");
      return true;
    };
    try {
      auto fit = solver.run(stop);
      if (fit.status != monro::status::stopped) return std::pair(fit, stops);
    } catch (const std::domain_error&) {
    }
    saved = save(solver);
  }
}

}  // namespace test
