#pragma once

#include <monro/math/require.hpp>

#include <cstddef>
#include <cstdint>
#include <limits>
#include <span>
#include <string_view>
#include <type_traits>

/// What the `serialize` members share. An archive is anything like cereal's, and one function both
/// saves and loads: saving leaves every value as it was.
namespace monro::saving {

using errors::require;

/// Numbers in one piece of memory go in one call if the archive is a plain binary one.
template <class Archive, class T>
void archive_block(Archive& archive, std::span<T> values) {
  if (values.empty()) return;
  if constexpr (requires { archive.block(values); }) {
    archive.block(values);
  } else if constexpr (requires { archive.saveBinary(values.data(), 1); }) {
    archive.saveBinary(values.data(), static_cast<std::ptrdiff_t>(values.size_bytes()));
  } else if constexpr (requires { archive.loadBinary(values.data(), 1); }) {
    archive.loadBinary(values.data(), static_cast<std::ptrdiff_t>(values.size_bytes()));
  } else {
    for (T& value : values) archive(value);
  }
}

/// Archives any values. An Eigen object loads into one of the same shape.
template <class Archive, class... Values>
void archive_value(Archive& archive, Values&... values) {
  const auto one = [&archive]<class T>(T& x) {
    if constexpr (requires { typename T::PlainObject; }) {
      archive_block(archive, std::span(x.data(), static_cast<std::size_t>(x.size())));
    } else if constexpr (std::is_enum_v<T>) {
      auto number = static_cast<std::underlying_type_t<T>>(x);
      archive(number);
      x = static_cast<T>(number);
    } else {
      archive(x);
    }
  };
  (one(values), ...);
}

/// Refuses a loaded value that no run could have saved.
inline void require_sound(bool condition, const char* what) {
  require(condition, "the saved state is damaged: ", what, " is out of range");
}

/// Archives a size that the arguments of the constructor fix, and refuses to load another.
template <class Archive>
void archive_same(Archive& archive, std::uint64_t size, const char* what) {
  std::uint64_t saved = size;
  if constexpr (requires { archive.named(what, saved); }) {
    archive.named(what, saved);
  } else {
    archive(saved);
  }
  require(saved == size, "the saved state has ", saved, " ", what, ", not ", size);
}

/// A kernel or a family that cannot move every value of its `state_type` has `is_state(x)`.
template <class K, class State>
bool is_state_of(const K& kernel, const State& x) {
  if constexpr (requires { kernel.is_state(x); }) {
    return kernel.is_state(x);
  } else {
    return true;
  }
}

/// The most bytes that may be left to load. An archive can tell with `remaining()`, and a damaged
/// size then allocates no more than that.
template <class Archive>
std::uint64_t bytes_left(const Archive& archive) {
  if constexpr (requires { archive.remaining(); }) {
    return archive.remaining();
  } else {
    return std::numeric_limits<std::ptrdiff_t>::max();
  }
}

/// Archives Eigen objects of dynamic size together with their shapes.
template <class Archive, class... Values>
void archive_resized(Archive& archive, Values&... values) {
  const auto one = [&archive]<class T>(T& x) {
    std::int64_t rows = x.rows();
    std::int64_t columns = x.cols();
    archive(rows, columns);
    const auto room = static_cast<std::int64_t>(bytes_left(archive) / sizeof(typename T::Scalar));
    require_sound(rows >= 0 && columns >= 0 && (columns == 0 || rows <= room / columns) &&
                      (T::ColsAtCompileTime < 0 || columns == T::ColsAtCompileTime),
                  "the size of a matrix");
    x.resize(rows, columns);
    archive_value(archive, x);
  };
  (one(values), ...);
}

/// Archives a kernel, a field or a model if it has `serialize`. One that has none has no state.
template <class Archive, class T>
void archive_if_stateful(Archive& archive, T& x) {
  if constexpr (requires { x.serialize(archive); }) archive(x);
}

/// Names with single spaces between them, counted at compile time.
template <std::size_t Count>
struct field_names {
  std::string_view text;

  consteval field_names(const char* names) : text(names) {  // NOLINT(*explicit*)
    std::size_t count = 1;
    for (const char letter : text) count += letter == ' ' ? 1 : 0;
    require(count == Count, "each field needs one name");
  }
};

/// Archives values as `archive_value` does. A `field_archive` stores each under its name, and any
/// other takes them in order.
template <class Archive, class... Values>
void archive_fields(Archive& archive, [[maybe_unused]] field_names<sizeof...(Values)> names,
                    Values&... values) {
  if constexpr (requires { archive.named(names.text, values...); }) {
    archive.named(names.text, values...);
  } else {
    archive_value(archive, values...);
  }
}

/// Archives a `std::optional`. If a value is to be loaded and it has none, `make()` gives it one.
template <class Archive, class Optional, class Make>
void archive_optional(Archive& archive, Optional& x, Make make) {
  bool present = x.has_value();
  archive_fields(archive, "present", present);
  if (!present) return x.reset();
  if (!x) make();
  archive_fields(archive, "value", *x);
}

}  // namespace monro::saving

namespace monro::detail {
using namespace saving;
}  // namespace monro::detail
