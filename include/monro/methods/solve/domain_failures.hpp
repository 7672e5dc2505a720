#pragma once

#include <monro/math/archive.hpp>
#include <monro/methods/solve/any_chain.hpp>

#include <cstdint>

namespace monro::detail::root {

/// Counts the steps in which f was not finite. Each try that fails at once goes further back.
class domain_failures {
 public:
  enum class remedy : std::uint8_t { shorten_steps, reset_chain, start_again, give_up };

  /// f was not finite in the step from z.
  remedy add(const array& z) {
    if (in_a_row_ == 0) where_ = z;
    if (++count_ > most_failures) return remedy::give_up;
    return static_cast<remedy>(in_a_row_++);
  }
  /// A step has been good.
  void clear() { in_a_row_ = 0; }
  /// Where the last series of them began.
  [[nodiscard]] const array& where() const { return where_; }

  template <class Archive>
  void serialize(Archive& archive) {
    archive_fields(archive, "where count in_a_row", where_, count_, in_a_row_);
  }

 private:
  /// Each shortens the steps and lengthens k, so that by now no step would have left the domain.
  static constexpr std::uint64_t most_failures = 40;

  array where_;
  std::uint64_t count_ = 0;
  std::uint8_t in_a_row_ = 0;
};

}  // namespace monro::detail::root
