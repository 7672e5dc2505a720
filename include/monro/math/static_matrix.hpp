#pragma once

#include <array>
#include <concepts>
#include <cstddef>

namespace monro {

/// A matrix of doubles in a `std::array`, for constant expressions. It starts as zeros, and its
/// few operations are spelled as in Eigen, so that one algorithm serves both.
///
///     constexpr static_matrix p{{0.9, 0.1}, {0.3, 0.7}};  // by rows
///     constexpr static_matrix f{0.0, 1.0};                // one column
template <std::ptrdiff_t Rows, std::ptrdiff_t Cols = 1>
requires(Rows > 0 && Cols > 0) class static_matrix {
 public:
  using index = std::ptrdiff_t;

  constexpr static_matrix() = default;

  template <std::size_t... Widths>
  requires(sizeof...(Widths) == Rows && ((Widths == Cols) && ...))  //
      constexpr static_matrix(const double (&... given)[Widths]) {
    index at = 0;
    for (const double* row : {+given...}) {
      for (index j = 0; j < Cols; ++j) values_[at++] = row[j];
    }
  }

  template <std::floating_point... Values>
  requires(sizeof...(Values) == Rows && Cols == 1)  //
      constexpr explicit(Rows == 1) static_matrix(Values... column)
      : values_{column...} {}

  [[nodiscard]] static constexpr index rows() { return Rows; }
  [[nodiscard]] static constexpr index cols() { return Cols; }
  [[nodiscard]] static constexpr index size() { return Rows * Cols; }
  [[nodiscard]] constexpr double* data() { return values_.data(); }
  [[nodiscard]] constexpr const double* data() const { return values_.data(); }

  constexpr double& operator()(index i, index j) { return values_[i * Cols + j]; }
  constexpr double operator()(index i, index j) const { return values_[i * Cols + j]; }
  constexpr double& operator[](index i) requires(Cols == 1) { return values_[i]; }
  constexpr double operator[](index i) const requires(Cols == 1) { return values_[i]; }

  [[nodiscard]] constexpr static_matrix<Cols, Rows> transpose() const {
    static_matrix<Cols, Rows> result;
    for (index i = 0; i < Rows; ++i) {
      for (index j = 0; j < Cols; ++j) result(j, i) = (*this)(i, j);
    }
    return result;
  }

  constexpr static_matrix& operator+=(const static_matrix& other) {
    for (index i = 0; i < size(); ++i) values_[i] += other.values_[i];
    return *this;
  }
  constexpr static_matrix& operator*=(double factor) {
    for (double& value : values_) value *= factor;
    return *this;
  }

  friend constexpr static_matrix operator+(static_matrix a, const static_matrix& b) {
    return a += b;
  }
  friend constexpr static_matrix operator-(const static_matrix& a, const static_matrix& b) {
    return a + -1.0 * b;
  }
  friend constexpr static_matrix operator*(double factor, static_matrix a) { return a *= factor; }
  friend constexpr bool operator==(const static_matrix&, const static_matrix&) = default;

  template <index Width>
  constexpr static_matrix<Rows, Width> operator*(const static_matrix<Cols, Width>& other) const {
    // Pointers, because every call counts against the compiler's limit on constant evaluation.
    static_matrix<Rows, Width> result;
    const double* left = data();
    const double* right = other.data();
    double* out = result.data();
    for (index i = 0; i < Rows; ++i, out += Width) {
      for (index k = 0; k < Cols; ++k, ++left) {
        for (index j = 0; j < Width; ++j) out[j] += *left * right[k * Width + j];
      }
    }
    return result;
  }

 private:
  std::array<double, static_cast<std::size_t>(Rows* Cols)> values_{};
};

template <std::size_t Width, std::size_t... Widths>
static_matrix(const double (&)[Width], const double (&... rest)[Widths])
    -> static_matrix<1 + sizeof...(Widths), Width>;

template <std::floating_point... Values>
static_matrix(Values...) -> static_matrix<sizeof...(Values), 1>;

}  // namespace monro
