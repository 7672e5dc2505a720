#pragma once

#include <monro/math/archive.hpp>
#include <monro/math/require.hpp>

#include <algorithm>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>
#include <vector>

namespace monro::saving {

/// Passes values through another archive as named fields: a dotted name and then bytes, each after
/// its 64-bit length, up to an empty name. Fields load in any order and unknown ones are passed
/// over, so a class may change without breaking its saves. A value that was given no name by
/// `archive_fields` has its place among its like for one.
///
/// It takes numbers, enumerations, Eigen objects of the same shape, vectors, arrays and optionals
/// of these, and whatever has `serialize`.
class field_archive {
 public:
  template <class Archive>
  field_archive(std::in_place_t, Archive& archive)
      : word_([&archive](std::uint64_t& word) { archive(word); }),
        bytes_([&archive](bytes values) { archive_block(archive, values); }),
        remaining_([&archive] { return bytes_left(archive); }) {}

  template <class... Values>
  void named(std::string_view names, Values&... values) {
    (field(take_name(names), values), ...);
  }
  template <class... Values>
  void operator()(Values&&... values) {
    (field({}, values), ...);
  }
  template <class T>
  void block(std::span<T> values) {
    const scope outer = enter({});
    leaf(values.data(), values.size_bytes());
    leave(outer);
  }

  [[nodiscard]] std::uint64_t remaining() const { return remaining_() + passed_bytes_; }

  /// Ends the fields.
  void close() {
    while (!closed_) next_is("", 0);
  }

 private:
  using bytes = std::span<std::uint8_t>;
  struct scope {
    std::size_t length;
    std::size_t unnamed;
  };
  struct passed_field {
    std::string name;
    std::vector<std::uint8_t> values;
  };
  /// Far above any that the library makes, and small enough to allocate on trust.
  static constexpr std::uint64_t longest_name = 1024;

  static std::string_view take_name(std::string_view& names) {
    const std::string_view name = names.substr(0, names.find(' '));
    names.remove_prefix(std::min(names.size(), name.size() + 1));
    return name;
  }

  [[gnu::noinline]] scope enter(std::string_view name) {
    const std::size_t length = path_.size();
    if (length > 0) path_ += '.';
    name.empty() ? errors::append(path_, unnamed_++) : errors::append(path_, name);
    return {length, std::exchange(unnamed_, 0)};
  }
  [[gnu::noinline]] void leave(scope outer) {
    path_.resize(outer.length);
    unnamed_ = outer.unnamed;
  }

  template <class T>
  [[gnu::noinline]] void field(std::string_view name, T& x) {
    const scope outer = enter(name);
    if constexpr (requires { x.serialize(*this); }) {
      x.serialize(*this);
    } else if constexpr (std::is_same_v<T, bool>) {
      std::uint8_t byte = x ? 1 : 0;
      leaf(&byte, 1);
      x = byte != 0;
    } else if constexpr (std::is_arithmetic_v<T> || std::is_enum_v<T>) {
      leaf(&x, sizeof(T));
    } else if constexpr (requires { x.has_value(); }) {
      archive_optional(*this, x, [&x] { x.emplace(); });
    } else {
      list(x);
    }
    leave(outer);
  }

  template <class T>
  void list(T& x) {
    using item = std::remove_reference_t<decltype(*x.data())>;
    auto size = static_cast<std::uint64_t>(x.size());
    if constexpr (requires { x.capacity(); }) {
      field("size", size);
      require_sound(size == x.size() || size <= remaining(), "the length of a list");
      x.resize(size);
    }
    if constexpr (std::is_arithmetic_v<item>) {
      leaf(x.data(), size * sizeof(item));
    } else {
      for (item& each : x) field({}, each);
    }
  }

  [[gnu::noinline]] void leaf(void* address, std::size_t size) {
    const bytes values(static_cast<std::uint8_t*>(address), size);
    for (const passed_field& each : passed_) {
      if (each.name != path_) continue;
      require_size(each.values.size(), size);
      std::copy(each.values.begin(), each.values.end(), values.begin());
      return;
    }
    do {
      require(!closed_, "the saved state has no field ", path_);
    } while (!next_is(path_, size));
    bytes_(values);
  }

  // Saves this name and size, or loads the next. A field of another name is kept for later.
  bool next_is(const std::string& expected, std::uint64_t size) {
    std::uint64_t length = expected.size(), saved_size = size;
    word_(length);
    require_sound(length <= longest_name, "the length of a name");
    std::string name = expected;
    name.resize(length);
    bytes_({reinterpret_cast<std::uint8_t*>(name.data()), name.size()});
    closed_ = name.empty();
    if (closed_) return false;
    word_(saved_size);
    if (name == expected) return require_size(saved_size, size), true;
    require_sound(saved_size <= remaining_(), "the length of a field");
    passed_.push_back({name, std::vector<std::uint8_t>(saved_size)});
    bytes_(passed_.back().values);
    passed_bytes_ += saved_size;
    return false;
  }

  void require_size(std::uint64_t saved, std::uint64_t size) const {
    require(saved == size, "the saved field ", path_, " has ", saved, " bytes, not ", size);
  }

  std::function<void(std::uint64_t&)> word_;
  std::function<void(bytes)> bytes_;
  std::function<std::uint64_t()> remaining_;
  std::string path_;
  std::size_t unnamed_ = 0;  // so far in this scope
  std::vector<passed_field> passed_;
  std::uint64_t passed_bytes_ = 0;
  bool closed_ = false;
};

/// Opens a saved state: a mark, and then the fields that `describe(field_archive&)` archives.
/// Version 1 had no mark, and no names. Such a state is left unread but for its first eight bytes,
/// which are returned.
template <class Archive, std::invocable<field_archive&> Describe>
[[nodiscard]] std::optional<std::uint64_t> archive_state(Archive& archive, Describe describe) {
  constexpr std::uint64_t mark = 0x32762d6f726e6f6d;  // "monro-v2"
  std::uint64_t first = mark;
  archive(first);
  if (first != mark) return first;
  field_archive fields(std::in_place, archive);
  describe(fields);
  fields.close();
  return std::nullopt;
}

}  // namespace monro::saving
