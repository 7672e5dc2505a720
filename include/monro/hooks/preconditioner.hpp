#pragma once

#include <monro/core/concepts.hpp>
#include <monro/math/coefficients.hpp>
#include <monro/math/require.hpp>

#include <cstddef>
#include <utility>

namespace monro {

/// Multiplies each component of the drift by its own positive scale.
template <Parameter Scales>
class diagonal_preconditioner {
 public:
  constexpr explicit diagonal_preconditioner(Scales scales) : scales_(std::move(scales)) {
    for (const double scale : coefficients(scales_)) {
      detail::require_positive("each scale of a diagonal preconditioner", scale);
    }
  }

  template <Parameter Theta>
  MONRO_INLINE constexpr void precondition(const Theta& /*theta*/, Theta& drift) const {
    detail::require(dimension(scales_) == dimension(drift), "the preconditioner has ",
                    dimension(scales_), " scales and theta has ", dimension(drift), " components");
    for (std::size_t i = 0; auto& value : coefficients(drift)) {
      value *= static_cast<scalar_t<Theta>>(coefficients(scales_)[i++]);
    }
  }

 private:
  Scales scales_;
};

template <ParameterValue Scales>
diagonal_preconditioner(Scales) -> diagonal_preconditioner<detail::plain_t<Scales>>;

/// Multiplies the drift, an Eigen vector, by a square Eigen matrix. The best one is −J⁻¹, where J
/// is the Jacobian of the mean field at the root.
template <Parameter M>
class matrix_preconditioner {
  using column = detail::plain_t<decltype(std::declval<M&>().col(0))>;

 public:
  explicit matrix_preconditioner(M matrix) : matrix_(std::move(matrix)) {
    detail::require(matrix_.rows() > 0 && matrix_.rows() == matrix_.cols(),
                    "a preconditioner must be square, not ", matrix_.rows(), " by ",
                    matrix_.cols());
    detail::require(all_finite(matrix_), "a preconditioner must be finite");
    product_ = matrix_.col(0);
  }

  template <Parameter Theta>
  void precondition(const Theta& /*theta*/, Theta& drift) {
    detail::require(matrix_.cols() == drift.size(), "the preconditioner has ", matrix_.cols(),
                    " columns and theta has ", drift.size(), " components");
    product_.noalias() = matrix_ * drift.matrix();
    drift = product_;
  }

 private:
  M matrix_;
  column product_;
};

template <ParameterValue M>
matrix_preconditioner(M) -> matrix_preconditioner<detail::plain_t<M>>;

}  // namespace monro
