#pragma once

#include <monro/math/elementary.hpp>

#include <array>
#include <charconv>
#include <stdexcept>
#include <string>
#include <type_traits>

/// How the library refuses misuse. Your own policies can do the same.
namespace monro::errors {

/// Adds a string or a number to the text.
template <class Part>
void append(std::string& text, const Part& part) {
  if constexpr (std::is_arithmetic_v<Part>) {
    std::array<char, 48> digits{};
    text.append(digits.data(), std::to_chars(digits.data(), &digits.back(), part).ptr);
  } else {
    text += part;
  }
}

/// Joins strings and numbers; a number gets the shortest form that reads back exactly.
template <class... Parts>
std::string message(const Parts&... parts) {
  std::string text;
  (errors::append(text, parts), ...);
  return text;
}

template <class... Parts>
[[noreturn, gnu::cold, gnu::noinline]] void misuse(Parts... parts) {
  throw std::invalid_argument(errors::message(parts...));
}

/// Throws `std::invalid_argument` with the joined parts unless the condition holds. In a constant
/// expression a failure is a compile error that shows the call.
template <class... Parts>
MONRO_INLINE constexpr void require(bool condition, Parts... parts) {
  if (!condition) [[unlikely]]
    errors::misuse(parts...);
}

constexpr void require_positive(const char* name, double value) {
  require(value > 0 && math::is_finite(value), name, " must be positive and finite, not ", value);
}

constexpr void require_non_negative(const char* name, double value) {
  require(value >= 0 && math::is_finite(value), name, " must be finite and at least 0, not ",
          value);
}

}  // namespace monro::errors

namespace monro::detail {
using namespace errors;
}  // namespace monro::detail
