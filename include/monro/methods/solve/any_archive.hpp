#pragma once

#include <monro/math/archive.hpp>

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <span>
#include <vector>

namespace monro::detail::root {

/// An archive with its type erased, for the solver that is compiled once. It takes reals,
/// integers, vectors and whatever has `serialize`. Every integer goes as 64 bits.
class any_archive {
 public:
  template <class Archive>
  static any_archive of(Archive& archive) {
    any_archive erased;
    erased.block_ = [&archive](std::span<double> values) { archive_block(archive, values); };
    erased.integer_ = [&archive](std::uint64_t& value) { archive(value); };
    erased.remaining_ = [&archive] { return bytes_left(archive); };
    return erased;
  }

  template <class... Values>
  void operator()(Values&... values) {
    (one(values), ...);
  }

  void block(std::span<double> values) { block_(values); }
  [[nodiscard]] std::uint64_t remaining() const { return remaining_(); }

 private:
  void one(double& value) { block({&value, 1}); }

  template <class T>
  void one(std::vector<T>& values) {
    std::size_t size = values.size();
    one(size);
    require_sound(size <= remaining(), "the length of a list");
    values.resize(size);
    for (T& value : values) one(value);
  }

  template <class T>
  void one(T& value) {
    if constexpr (requires { value.serialize(*this); }) {
      value.serialize(*this);
    } else if constexpr (std::floating_point<T>) {
      auto wide = static_cast<double>(value);
      one(wide);
      value = static_cast<T>(wide);
    } else {
      auto wide = static_cast<std::uint64_t>(value);
      integer_(wide);
      value = static_cast<T>(wide);
    }
  }

  std::function<void(std::span<double>)> block_;
  std::function<void(std::uint64_t&)> integer_;
  std::function<std::uint64_t()> remaining_;
};

}  // namespace monro::detail::root
