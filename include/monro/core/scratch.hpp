#pragma once

#include <monro/core/concepts.hpp>
#include <monro/math/config.hpp>

#include <type_traits>

namespace monro::detail {

/// Working memory for a policy that learns the type of θ or x only when it is called. Unlike
/// `std::any` it is a literal type while unused, so its owner still runs in constant expressions.
/// A copy starts empty.
class scratch {
 public:
  constexpr scratch() = default;
  constexpr scratch(const scratch& /*other*/) noexcept {}
  constexpr scratch& operator=(const scratch& /*other*/) noexcept {  // NOLINT(*self-assignment)
    return *this;
  }
  constexpr ~scratch() { clear(); }

  /// A copy of x to work in: a plain value if that needs no heap, else a reference to an object
  /// whose memory the next call uses again.
  template <class Value, class T = plain_t<Value>>
  MONRO_INLINE constexpr decltype(auto) like(const Value& x) {
    if constexpr (std::is_trivially_destructible_v<T>) {
      return T(x);
    } else {
      T& copy = kept<T>();
      copy = x;
      return (copy);
    }
  }

  /// The object of the last call if it had this type, or else a new one.
  template <class T>
  T& kept() {
    if (type_ != &tag<T>) [[unlikely]] {
      clear();
      object_ = new T();
      destroy_ = [](void* object) { delete static_cast<T*>(object); };
      type_ = &tag<T>;
    }
    return *static_cast<T*>(object_);
  }

 private:
  template <class T>
  static constexpr char tag = 0;

  constexpr void clear() {
    if (type_ != nullptr) destroy_(object_);
    type_ = nullptr;
  }

  const char* type_ = nullptr;
  void* object_ = nullptr;
  void (*destroy_)(void*) = nullptr;
};

}  // namespace monro::detail
