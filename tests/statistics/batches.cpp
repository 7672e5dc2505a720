#include <monro/random/generator.hpp>
#include <monro/random/ziggurat.hpp>
#include <monro/statistics/batch_estimate.hpp>
#include <monro/statistics/batch_sums.hpp>
#include <monro/statistics/replica_agreement.hpp>
#include <monro/statistics/start_bias.hpp>
#include <support/archive.hpp>
#include <support/catch.hpp>
#include <support/statistics.hpp>

#include <array>
#include <cmath>

namespace {

using monro::math::array;

array normal_draws(array::index rows, array::index cols, monro::generator& rng) {
  array values(rows, cols);
  for (double& x : values) x = monro::standard_normal(rng);
  return values;
}

}  // namespace

TEST_CASE("batches hold the sums of equal stretches, across merges and a save", "[statistics]") {
  monro::batch_sums store(1, 4), loaded(1, 4);
  for (int n = 0; n < 4; ++n) loaded.add(array(1, 1, 100));
  for (int n = 1; n <= 9; ++n) store.add(array(1, 1, n));
  test::load(test::save(store), loaded);
  for (int n = 10; n <= 14; ++n) loaded.add(array(1, 1, n));
  CHECK((loaded.count() == 14 && loaded.width() == 4 && loaded.batches() == 3));
  const std::array sums{10.0, 26.0, 42.0, 27.0};
  CHECK((loaded.sums() == array(sums.data(), 1, 4)).all());
  loaded.clear();
  CHECK((loaded.count() == 0 && !loaded.sums().any()));
  CHECK_REFUSED("not 5", monro::batch_sums(1, 5));
  CHECK_REFUSED("the value has 2", store.add(array(2)));
}

TEST_CASE("independent batches give the textbook mean and error", "[statistics]") {
  const std::array means{1.0, 5.0, 2.0, 5.0, 6.0, 5.0};
  const monro::batch_estimate found(array(means.data(), 2, 3));
  CHECK((found.mean[0] == 3 && found.mean[1] == 5 && found.error[1] == 0));
  CHECK_THAT(found.error[0], test::within(std::sqrt(7.0 / 3), 1e-15));
  CHECK_REFUSED("not 1", monro::batch_estimate(array(2)));
}

TEST_CASE("the bias of a start is told from noise", "[statistics]") {
  constexpr int trials = 400, chains = 32;
  monro::generator rng(1);
  test::sample noise, bias;
  double false_alarms = 0;
  for (int trial = 0; trial < trials; ++trial) {
    array means = normal_draws(10, chains, rng);
    false_alarms += monro::start_bias(means).bias > 0 ? 1 : 0;
    means.set_block(0, 0, means.col(0, chains / 2) + 2);
    const monro::start_bias found(means);
    noise.add(found.noise);
    bias.add(found.bias + found.noise_limit - found.noise);
  }
  CHECK(false_alarms <= 0.05 * trials + test::sigmas * std::sqrt(0.05 * trials));
  CHECK_MEAN(noise, 1.0 / chains);
  CHECK_MEAN(bias, 1);
}

TEST_CASE("replicas agree if they differ by what is negligible", "[statistics]") {
  monro::replica_agreement test;
  for (int n = 0; n < 8; ++n) test.add(std::array{0.0 + n, 0.2 + n}, 1, 3);
  CHECK(test.holds_beyond(0.01, array(1, 1, 0.11)));
  CHECK(!test.holds_beyond(0.01, array(1, 1, 0.09)));
}
