#pragma once

#include <monro/math/dense.hpp>
#include <support/catch.hpp>

#include <nlohmann/json.hpp>

#include <algorithm>
#include <cmath>
#include <map>
#include <string>
#include <vector>

/// Checks the library against a file of reference cases. A new kind of case needs one new source
/// file in this folder:
///
///     REFERENCE_KIND(my_kind) { given.check("radius", monro::radius(given.number("delta"))); }
namespace reference {

using nlohmann::json;

/// The numbers in a value, row by row. A null stands for infinity.
inline void flatten(const json& value, std::vector<double>& into) {
  if (value.is_array()) {
    for (const json& each : value) flatten(each, into);
  } else if (value.is_boolean()) {
    into.push_back(value.get<bool>() ? 1 : 0);
  } else {
    into.push_back(value.is_null() ? HUGE_VAL : value.get<double>());
  }
}

/// A list of rows, or one column.
inline Eigen::MatrixXd to_matrix(const json& value) {
  std::vector<double> values;
  flatten(value, values);
  const auto rows = static_cast<Eigen::Index>(value.size());
  return Eigen::MatrixXd::Map(values.data(), std::ssize(values) / rows, rows).transpose();
}

struct test_case {
  const json& inputs;
  const json& outputs;
  double tolerance;

  [[nodiscard]] bool has(const char* input) const {
    return inputs.contains(input) && !inputs.at(input).is_null();
  }
  [[nodiscard]] bool expects(const char* output) const {
    return outputs.contains(output) && !outputs.at(output).is_null();
  }
  [[nodiscard]] double number(const char* input) const { return inputs.at(input).get<double>(); }
  [[nodiscard]] Eigen::MatrixXd matrix(const char* input) const {
    return to_matrix(inputs.at(input));
  }

  /// The error may be the tolerance times the output's largest magnitude, or times 1 if that is 0.
  void check(const char* output, const std::vector<double>& actual) const {
    std::vector<double> expected;
    flatten(outputs.at(output), expected);
    INFO("output " << output);
    REQUIRE(actual.size() == expected.size());
    double largest = 0;
    for (const double value : expected) {
      if (std::isfinite(value)) largest = std::max(largest, std::abs(value));
    }
    for (std::size_t i = 0; i < actual.size(); ++i) {
      INFO("entry " << i);
      CHECK_THAT(actual[i], test::within(expected[i], tolerance * (largest > 0 ? largest : 1)));
    }
  }

  void check(const char* output, double actual) const { check(output, std::vector{actual}); }

  template <monro::Matrix M>
  void check(const char* output, const M& actual) const {
    std::vector<double> values;
    for (Eigen::Index i = 0; i < actual.rows(); ++i) {
      for (Eigen::Index j = 0; j < actual.cols(); ++j) values.push_back(actual(i, j));
    }
    check(output, values);
  }
};

using checker = void (*)(const test_case&);

inline std::map<std::string, checker>& checkers() {
  static std::map<std::string, checker> by_kind;
  return by_kind;
}

}  // namespace reference

/// Opens the body of the function that checks each case, named `given`, of this kind.
#define REFERENCE_KIND(kind)                                                                     \
  static void check_##kind(const reference::test_case& given);                                   \
  static const bool kind##_is_known = reference::checkers().emplace(#kind, check_##kind).second; \
  static void check_##kind(const reference::test_case& given)
