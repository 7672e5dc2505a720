#pragma once

#include <monro/math/archive.hpp>
#include <monro/math/elementary.hpp>
#include <monro/math/require.hpp>

#include <Eigen/Core>

#include <algorithm>
#include <array>
#include <cmath>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <numeric>
#include <span>
#include <utility>

namespace monro::math {

/// A vector or matrix of doubles for the arithmetic between a solver's steps. Eigen compiles each
/// distinct expression anew, which for a solver's hundreds takes half a minute; here an operation
/// is a call of one function, and gives a new array.
///
/// Operators work entry by entry, and a condition gives 0 or 1. A number, a column or a row is
/// repeated to the shape of the other operand. Any other shape, or an index past the end, throws.
class array {
 public:
  using index = std::ptrdiff_t;

  /// An array or a number, for the length of one call. It fits in two registers.
  class operand {
   public:
    operand(const array& values) : values_(&values) {}
    operand(double number) : number_(number) {}

   private:
    friend array;
    [[nodiscard]] index rows() const { return values_ != nullptr ? values_->rows_ : 1; }
    [[nodiscard]] index cols() const { return values_ != nullptr ? values_->cols_ : 1; }
    // The stride along a column.
    [[nodiscard]] index down() const { return rows() > 1 ? 1 : 0; }
    [[nodiscard]] const double* column(index j) const {
      return values_ != nullptr ? values_->data_ + (cols() > 1 ? j * rows() : 0) : &number_;
    }

    const array* values_ = nullptr;
    double number_ = 0;
  };

  array() {}  // NOLINT(*equals-default): `array{}` would clear the local values
  [[gnu::noinline]] explicit array(index rows, index cols = 1, double value = 0)
      : array(rows, cols, nullptr) {
    std::fill_n(data_, size(), value);
  }
  /// A copy of values that lie column by column.
  [[gnu::noinline]] array(const double* values, index rows, index cols)
      : array(rows, cols, nullptr) {
    std::copy_n(values, size(), data_);
  }
  array(const Eigen::VectorXd& v) : array(v.data(), v.size(), 1) {}
  array(const Eigen::MatrixXd& m) : array(m.data(), m.rows(), m.cols()) {}
  template <class Derived>
  array(const Eigen::DenseBase<Derived>& m) : array(Eigen::MatrixXd(m)) {}

  array(const array& other) : array(other.data_, other.rows_, other.cols_) {}
  [[gnu::noinline]] array(array&& other) noexcept { take(other); }
  [[gnu::noinline]] array& operator=(array other) noexcept {
    release();
    take(other);
    return *this;
  }
  [[gnu::noinline]] ~array() { release(); }

  [[nodiscard]] index rows() const { return rows_; }
  [[nodiscard]] index cols() const { return cols_; }
  [[nodiscard]] index size() const { return rows_ * cols_; }
  [[nodiscard]] bool empty() const { return size() == 0; }
  [[nodiscard]] double* data() { return data_; }
  [[nodiscard]] const double* data() const { return data_; }
  [[nodiscard]] double* begin() { return data_; }
  [[nodiscard]] double* end() { return data_ + size(); }
  [[nodiscard]] const double* begin() const { return data_; }
  [[nodiscard]] const double* end() const { return data_ + size(); }

  double& operator[](index i) { return data_[checked(i, size())]; }
  double operator[](index i) const { return data_[checked(i, size())]; }
  double& operator()(index i, index j) { return column(j, rows_)[checked(i, rows_)]; }
  double operator()(index i, index j) const { return column(j, rows_)[checked(i, rows_)]; }
  /// Column j, which must have so many rows, for a loop that is run at every step.
  [[nodiscard]] double* column(index j, index rows) { return data_ + offset(j, rows); }
  [[nodiscard]] const double* column(index j, index rows) const { return data_ + offset(j, rows); }

  [[nodiscard, gnu::noinline]] Eigen::VectorXd vector() const {
    Eigen::VectorXd v(size());
    std::copy_n(data_, size(), v.data());
    return v;
  }
  [[nodiscard, gnu::noinline]] Eigen::MatrixXd matrix() const {
    Eigen::MatrixXd m(rows_, cols_);
    std::copy_n(data_, size(), m.data());
    return m;
  }

  [[nodiscard, gnu::noinline]] array block(index row, index col, index rows, index cols) const {
    require_shape(row >= 0 && rows >= 0 && row + rows <= rows_);
    array part(rows, cols, nullptr);
    for (index j = 0; j < cols; ++j)
      std::copy_n(column(col + j, rows_) + row, rows, part.column(j, rows));
    return part;
  }
  [[gnu::noinline]] void set_block(index row, index col, const array& part) {
    require_shape(row >= 0 && row + part.rows_ <= rows_);
    for (index j = 0; j < part.cols_; ++j)
      std::copy_n(part.column(j, part.rows_), part.rows_, column(col + j, rows_) + row);
  }
  [[nodiscard]] array col(index j, index count = 1) const { return block(0, j, rows_, count); }

  [[nodiscard, gnu::noinline]] array transpose() const {
    array turned(cols_, rows_, nullptr);
    constexpr index line = 8;  // doubles in a cache line, each of which is then written whole
    for (index first = 0; first < cols_; first += line) {
      for (index i = 0; i < rows_; ++i) {
        for (index j = first; j < std::min(first + line, cols_); ++j)
          turned.data_[j + i * cols_] = data_[i + j * rows_];
      }
    }
    return turned;
  }
  [[nodiscard, gnu::noinline]] array diagonal() const {
    array values(rows_);
    for (index i = 0; i < rows_; ++i) values[i] = (*this)(i, i);
    return values;
  }
  /// The square matrix with this vector on its diagonal.
  [[nodiscard, gnu::noinline]] array as_diagonal() const {
    array square(size(), size());
    for (index i = 0; i < size(); ++i) square(i, i) = data_[i];
    return square;
  }

  // clang-format off
  friend array operator+(operand a, operand b) { return zip(a, b, [](double x, double y) { return x + y; }); }
  friend array operator-(operand a, operand b) { return zip(a, b, [](double x, double y) { return x - y; }); }
  friend array operator*(operand a, operand b) { return zip(a, b, [](double x, double y) { return x * y; }); }
  friend array operator/(operand a, operand b) { return zip(a, b, [](double x, double y) { return x / y; }); }
  friend array operator<(operand a, operand b) { return zip(a, b, [](double x, double y) { return x < y; }); }
  friend array operator<=(operand a, operand b) { return zip(a, b, [](double x, double y) { return x <= y; }); }
  friend array operator==(operand a, operand b) { return zip(a, b, [](double x, double y) { return x == y; }); }
  [[gnu::noinline]] friend array operator!=(operand a, operand b) { return (a == b) == 0; }
  friend array operator>(operand a, operand b) { return b < a; }
  friend array operator>=(operand a, operand b) { return b <= a; }
  friend array operator&&(const array& a, const array& b) { return a * b; }
  friend array operator||(const array& a, const array& b) { return a.max(b); }
  array operator-() const { return -1 * *this; }
  [[gnu::noinline]] array& operator+=(operand b) { return *this = *this + b; }
  [[gnu::noinline]] array& operator-=(operand b) { return *this = *this - b; }
  [[gnu::noinline]] array& operator*=(operand b) { return *this = *this * b; }
  [[gnu::noinline]] array& operator/=(operand b) { return *this = *this / b; }

  [[nodiscard]] array min(operand b) const { return zip(*this, b, [](double x, double y) { return std::min(x, y); }); }
  [[nodiscard]] array max(operand b) const { return zip(*this, b, [](double x, double y) { return std::max(x, y); }); }
  [[nodiscard]] array abs() const { return map([](double x) { return std::abs(x); }); }
  [[nodiscard]] array sqrt() const { return map([](double x) { return std::sqrt(x); }); }
  [[nodiscard]] array square() const { return *this * *this; }
  [[nodiscard, gnu::noinline]] array cube() const { return square() * *this; }
  [[nodiscard, gnu::noinline]] array sign() const { return (*this > 0) - (*this < 0); }
  [[nodiscard, gnu::noinline]] array finite() const { return abs() < infinity; }
  // clang-format on

  /// f of each entry.
  template <std::invocable<double> F>
  [[nodiscard, gnu::noinline]] array map(F f) const {
    array values(rows_, cols_, nullptr);
    std::transform(begin(), end(), values.data_, f);
    return values;
  }

  /// a where this condition holds, and b elsewhere.
  [[nodiscard, gnu::noinline]] array select(operand a, operand b) const {
    const operand holds = *this;
    array chosen(common(rows_, common(a.rows(), b.rows())),
                 common(cols_, common(a.cols(), b.cols())), nullptr);
    double* to = chosen.data_;
    for (index j = 0; j < chosen.cols_; ++j) {
      for (index i = 0; i < chosen.rows_; ++i) {
        const operand& from = holds.column(j)[i * holds.down()] != 0 ? a : b;
        *to++ = from.column(j)[i * from.down()];
      }
    }
    return chosen;
  }

  /// The entries that are not 0.
  [[nodiscard, gnu::noinline]] index count() const {
    return size() - std::count(begin(), end(), 0);
  }
  [[nodiscard]] bool any() const { return count() > 0; }
  [[nodiscard]] bool all() const { return count() == size(); }
  [[nodiscard, gnu::noinline]] double sum() const { return std::reduce(begin(), end()); }
  [[nodiscard]] double mean() const { return sum() / static_cast<double>(size()); }
  [[nodiscard, gnu::noinline]] double norm() const { return std::sqrt(square().sum()); }
  /// The place of the first largest entry.
  [[nodiscard, gnu::noinline]] index argmax() const {
    return std::max_element(begin(), end()) - begin();
  }
  [[nodiscard, gnu::noinline]] double largest() const { return (*this)[argmax()]; }
  [[nodiscard, gnu::noinline]] double smallest() const { return -(-*this).largest(); }
  [[nodiscard, gnu::noinline]] array row_sums() const {
    array sums(rows_);
    for (index j = 0; j < cols_; ++j) {
      for (index i = 0; i < rows_; ++i) sums.data_[i] += data_[i + j * rows_];
    }
    return sums;
  }
  [[nodiscard]] array row_means() const { return row_sums() / static_cast<double>(cols_); }

  /// With its shape, in the layout of `archive_resized`.
  template <class Archive>
  void serialize(Archive& archive) {
    std::int64_t rows = rows_, cols = cols_;
    saving::archive_fields(archive, "rows cols", rows, cols);
    const auto room = static_cast<std::int64_t>(saving::bytes_left(archive) / sizeof(double));
    const bool same = rows == rows_ && cols == cols_;
    saving::require_sound(same || (std::min(rows, cols) >= 0 && std::max(rows, cols) <= room &&
                                   (cols == 0 || rows <= room / cols)),
                          "the size of a matrix");
    // Unset, so that a damaged size touches no more memory than the archive has values for.
    if (!same) *this = array(rows, cols, nullptr);
    saving::archive_block(archive, std::span(data_, static_cast<std::size_t>(size())));
  }

 private:
  using allocator = Eigen::aligned_allocator<double>;

  /// Most problems have few parameters, and their vectors then need no allocation.
  static constexpr index local_size = 16;

  // Leaves the values unset.
  [[gnu::noinline]] array(index rows, index cols, std::nullptr_t) : rows_(rows), cols_(cols) {
    require_shape(rows >= 0 && cols >= 0);
    if (is_large()) data_ = allocator().allocate(size());
  }

  [[nodiscard]] bool is_large() const { return size() > local_size; }
  void release() {
    if (is_large()) allocator().deallocate(data_, size());
  }
  void take(array& other) {
    rows_ = std::exchange(other.rows_, 0);
    cols_ = std::exchange(other.cols_, 0);
    data_ = is_large() ? std::exchange(other.data_, other.local_.data()) : local_.data();
    if (!is_large()) std::memcpy(local_.data(), other.local_.data(), sizeof(local_));
  }

  static void require_shape(bool fits) {
    errors::require(fits, "the sizes of two vectors or matrices do not match");
  }
  static index checked(index i, index size) {
    require_shape(static_cast<std::size_t>(i) < static_cast<std::size_t>(size));
    return i;
  }
  [[nodiscard]] index offset(index j, index rows) const {
    require_shape(rows == rows_);
    return checked(j, cols_) * rows_;
  }
  static index common(index a, index b) {
    require_shape(a == b || a == 1 || b == 1);
    return a == 1 ? b : a;
  }

  template <class F>
  static array zip(operand a, operand b, F /*f*/) {
    return zip_runs(a, b, [](const double* x, const double* y, double* __restrict to, index n) {
      for (index i = 0; i < n; ++i) to[i] = F{}(x[i], y[i]);
    });
  }
  // Calls `run` on stretches in which both operands lie side by side, or are spelt out so.
  [[gnu::noinline]] static array zip_runs(operand a, operand b,
                                          void (*run)(const double*, const double*, double*,
                                                      index)) {
    array values(common(a.rows(), b.rows()), common(a.cols(), b.cols()), nullptr);
    if (a.rows() == b.rows() && a.cols() == b.cols()) {
      run(a.column(0), b.column(0), values.data_, values.size());
      return values;
    }
    const index n = values.rows_;
    array repeated(n, 1, nullptr);
    const auto column = [&](const operand& of, index j) -> const double* {
      if (of.rows() == n) return of.column(j);
      if (j < of.cols()) std::fill_n(repeated.data_, n, *of.column(j));
      return repeated.data_;
    };
    for (index j = 0; j < values.cols_; ++j)
      run(column(a, j), column(b, j), values.data_ + j * n, n);
    return values;
  }

  index rows_ = 0;
  index cols_ = 0;
  std::array<double, local_size> local_;
  double* data_ = local_.data();
};

}  // namespace monro::math
