#pragma once

#include <monro/math/archive.hpp>
#include <monro/math/array.hpp>
#include <monro/math/require.hpp>

#include <algorithm>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <span>

namespace monro {

/// A series of vectors in bounded memory, as the sums of equal batches that merge in pairs. To add
/// a value, call `make_room()`, add its components to `open()`, and call `close()`.
class batch_sums {
  using index = math::array::index;

 public:
  batch_sums() = default;
  /// Once it has merged, it holds from half of `capacity` batches to all of it.
  batch_sums(index dimension, index capacity) : sums_(dimension, capacity) {
    detail::require(capacity >= 4 && capacity % 2 == 0,
                    "a series needs an even capacity of at least 4, not ", capacity);
  }

  void clear() {
    zero(0, begun());
    width_ = 1;
    in_batch_ = 0;
    batches_ = 0;
  }

  /// Merges the batches in pairs if the store is full.
  void make_room() {
    if (full()) merge_pairs();
  }
  [[nodiscard]] double* open() { return sums_.data() + batches_ * sums_.rows(); }
  /// Counts the value. Returns whether it was the last of its batch.
  bool close() {
    if (++in_batch_ < width_) [[likely]]
      return false;
    in_batch_ = 0;
    ++batches_;
    return true;
  }

  /// All three steps.
  void add(const math::array& x) {
    detail::require(x.size() == sums_.rows(), "the series has ", sums_.rows(),
                    " components and the value has ", x.size());
    make_room();
    double* sum = open();
    for (const double each : x) *sum++ += each;
    close();
  }

  /// A column for each batch. Those that are not begun are 0.
  [[nodiscard]] const math::array& sums() const { return sums_; }
  [[nodiscard]] math::array& sums() { return sums_; }
  /// The values in a whole batch.
  [[nodiscard]] std::uint64_t width() const { return width_; }
  /// The whole batches.
  [[nodiscard]] index batches() const { return batches_; }
  [[nodiscard]] index begun() const { return batches_ + (in_batch_ > 0 ? 1 : 0); }
  [[nodiscard]] bool full() const { return batches_ == sums_.cols(); }
  [[nodiscard]] std::uint64_t count() const {
    return static_cast<std::uint64_t>(batches_) * width_ + in_batch_;
  }

  template <class Archive>
  void serialize(Archive& archive) {
    serialize_counts(archive);
    zero(begun(), sums_.cols());
    detail::archive_block(
        archive, std::span(sums_.data(), static_cast<std::size_t>(begun() * sums_.rows())));
  }
  /// For an owner that archives the sums in an order of its own.
  template <class Archive>
  void serialize_counts(Archive& archive) {
    detail::archive_fields(archive, "width in_batch batches", width_, in_batch_, batches_);
    detail::require_sound(std::has_single_bit(width_) && in_batch_ < width_ && batches_ >= 0 &&
                              batches_ <= sums_.cols() && begun() <= sums_.cols(),
                          "the number of batches");
  }

 private:
  void zero(index first, index end) {
    std::fill(sums_.data() + first * sums_.rows(), sums_.data() + end * sums_.rows(), 0.0);
  }

  [[gnu::noinline]] void merge_pairs() {
    const index d = sums_.rows();
    batches_ /= 2;
    width_ *= 2;
    for (index b = 0; b < batches_; ++b) {
      double* const merged = sums_.column(b, d);
      const double* const pair = sums_.column(2 * b, d);
      for (index i = 0; i < d; ++i) merged[i] = pair[i] + pair[d + i];
    }
    zero(batches_, sums_.cols());
  }

  math::array sums_;
  std::uint64_t width_ = 1;
  std::uint64_t in_batch_ = 0;
  index batches_ = 0;
};

}  // namespace monro
