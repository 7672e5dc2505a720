#include <monro/math/array.hpp>
#include <monro/math/linear_algebra.hpp>
#include <monro/math/symmetric_eigen.hpp>
#include <monro/math/whitening.hpp>
#include <monro/random/generator.hpp>
#include <support/catch.hpp>

#include <Eigen/Core>

#include <algorithm>
#include <cmath>
#include <utility>

namespace {

using monro::math::array;

array random_array(array::index rows, array::index cols, monro::generator& rng) {
  array values(rows, cols);
  for (double& value : values) value = 2 * rng.uniform() - 1;
  return values;
}

double off_identity(const array& a) {
  return (a - array(a.rows(), 1, 1).as_diagonal()).abs().largest();
}

}  // namespace

TEST_CASE("an array computes what Eigen does, and repeats rows and columns", "[math]") {
  monro::generator rng(1);
  for (const auto& [rows, cols] : {std::pair(1, 1), {2, 2}, {5, 1}, {3, 7}}) {
    const array a = random_array(rows, cols, rng), b = random_array(rows, cols, rng);
    const Eigen::ArrayXXd x = a.matrix(), y = b.matrix();
    const auto same = [](const array& found, const Eigen::ArrayXXd& expected) {
      return found.matrix().isApprox(expected.matrix(), 1e-14);
    };
    CHECK(same((a < b).select(a / b - 1, a.abs().sqrt().max(b)),
               (x < y).select(x / y - 1, x.abs().sqrt().max(y))));
    CHECK(
        same(a * b.col(0) + b.block(0, 0, 1, cols), (x.colwise() * y.col(0)).rowwise() + y.row(0)));
    CHECK(same(outer(a, b), x.matrix().lazyProduct(y.matrix().transpose())));
    CHECK(same(a.row_means(), x.rowwise().mean()));
    CHECK((a.smallest() == x.minCoeff() && (a > 0 && b <= 0).count() == (x > 0 && y <= 0).count()));

    array copy = a, moved = std::move(copy);
    copy = b;
    std::swap(copy, moved);
    CHECK(((copy == a).all() && (moved == b).all()));
  }
}

TEST_CASE("an array refuses other shapes", "[math]") {
  const array a(3, 2);
  CHECK_REFUSED("do not match", a + array(2));
  CHECK_REFUSED("do not match", a[6]);
  CHECK_REFUSED("do not match", a.block(2, 0, 2, 1));
  CHECK_REFUSED("do not match", times(a, a));
  CHECK_REFUSED("do not match", array().largest());
}

TEST_CASE("an inverse undoes its matrix, across panels and with a zero diagonal", "[math]") {
  monro::generator rng(2);
  for (const array::index n : {2, 5, 32, 33, 70}) {
    array a = random_array(n, n, rng);
    a -= a.diagonal().as_diagonal();
    CHECK(off_identity(times(a, inverted(a))) < 1e-10);
  }
  CHECK(!inverted(array(3, 3, 1)).finite().all());
}

TEST_CASE("a symmetric matrix is rebuilt from its eigenvalues and vectors", "[math]") {
  monro::generator rng(3);
  for (const array::index n : {1, 2, 3, 10, 40}) {
    const array full = random_array(n, n, rng), thin = random_array(n, 1, rng);
    for (const array& a :
         {1e200 * (full + full.transpose()), outer(thin, thin), array(n, n), thin.as_diagonal()}) {
      const monro::math::symmetric_eigen found(a);
      const array rebuilt = outer(found.vectors * found.values.transpose(), found.vectors);
      CHECK(off_identity(outer(found.vectors, found.vectors)) < 1e-13);
      CHECK((rebuilt - a).abs().largest() <= 1e-13 * a.abs().largest());
      CHECK(std::is_sorted(found.values.begin(), found.values.end()));
    }
  }
}

TEST_CASE("whitening finds the rank of a covariance in any units", "[math]") {
  monro::generator rng(4);
  const array units = random_array(6, 1, rng).map([](double x) { return std::pow(1e40, x); });
  const array root = units * random_array(6, 4, rng), covariance = outer(root, root);
  const monro::math::whitening found(covariance);
  REQUIRE((found.rank() == 4 && found.flat().cols() == 2));
  CHECK(off_identity(times(found.axes().transpose(), times(covariance, found.axes()))) < 1e-9);
  const array along = times(root.transpose(), found.flat());
  CHECK((along.abs() < 1e-9 * times(root.abs().transpose(), found.flat().abs())).all());
}

TEST_CASE("the bound on eigenvalues sees through a non-normal matrix", "[math]") {
  Eigen::MatrixXd a(3, 3);
  a << 0.3, -5, 1000, 5, 0.3, 1000, 0, 0, 2;  // 0.3 ± 5i, and 2
  CHECK(monro::math::eigenvalues_above(a, 0.29, 0.1));
  CHECK(!monro::math::eigenvalues_above(a, 0.31, 0.1));
}
