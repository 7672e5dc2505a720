#pragma once

#include <cstddef>
#include <cstring>
#include <span>
#include <stdexcept>
#include <type_traits>
#include <vector>

/// Values as bytes, between processes of one build. Nothing is converted, so no bit changes.
namespace monro::detail {

/// Takes a value apart for `archive.copy(address, bytes)`. Sizes go first, so that the same steps
/// write a value and read it back.
template <class Archive, class T>
void transfer(Archive& archive, T& x) {
  const auto transfer_all = [&archive](auto values) {
    if constexpr (std::is_arithmetic_v<typename decltype(values)::value_type>) {
      archive.copy(values.data(), values.size_bytes());
    } else {
      for (auto& value : values) detail::transfer(archive, value);
    }
  };
  if constexpr (requires { x.serialize(archive); }) {
    x.serialize(archive);
  } else if constexpr (std::is_trivially_copyable_v<T>) {
    static_assert(!std::is_pointer_v<T>, "an address means nothing to another process");
    archive.copy(&x, sizeof(T));
  } else if constexpr (requires { x.data() + x.size(); }) {
    if constexpr (requires { x.resize(x.rows(), x.cols()); }) {
      auto rows = x.rows();
      auto columns = x.cols();
      archive(rows, columns);
      x.resize(rows, columns);
    } else if constexpr (requires { x.resize(x.size()); }) {
      auto size = x.size();
      archive(size);
      x.resize(size);
    }
    transfer_all(std::span(x.data(), static_cast<std::size_t>(x.size())));
  } else {
    static_assert(std::is_trivially_copyable_v<T>,
                  "to pass between processes, a type needs serialize(archive), or must be "
                  "trivially copyable, a dense Eigen object, or a vector or array of such types");
  }
}

/// An archive that appends to a message.
struct message_writer {
  std::vector<char>& bytes;

  template <class... Values>
  void operator()(Values&&... values) {
    (detail::transfer(*this, values), ...);
  }

  void copy(const void* from, std::size_t size) {
    const auto* first = static_cast<const char*>(from);
    bytes.insert(bytes.end(), first, first + size);
  }
};

/// An archive that consumes a message.
struct message_reader {
  std::span<const char> bytes;

  template <class... Values>
  void operator()(Values&&... values) {
    (detail::transfer(*this, values), ...);
  }

  void copy(void* to, std::size_t size) {
    if (size > bytes.size()) throw std::runtime_error("a message is shorter than its reader needs");
    if (size > 0) std::memcpy(to, bytes.data(), size);
    bytes = bytes.subspan(size);
  }
};

}  // namespace monro::detail
