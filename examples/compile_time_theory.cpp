// The theory in constant expressions: if this compiles, every statement in it holds.
#include <monro/theory/dobrushin.hpp>
#include <monro/theory/find_root.hpp>
#include <monro/theory/hypotheses.hpp>
#include <monro/theory/linear_moments.hpp>
#include <monro/theory/mean_ode.hpp>
#include <monro/theory/mixing.hpp>
#include <monro/theory/mixing_kappa.hpp>
#include <monro/theory/poisson.hpp>
#include <monro/theory/trap.hpp>
#include <monro/theory/tuning.hpp>

#include <cstdio>

namespace {

using namespace monro;

constexpr bool near(double x, double y, double margin = 1e-10) { return math::abs(x - y) < margin; }

// One chain.
constexpr static_matrix p{{0.9, 0.1}, {0.3, 0.7}};
constexpr static_matrix f{0.0, 1.0};
constexpr auto solution = solve_poisson(p, f);
static_assert(closed_classes(p).ergodic() && near(solution.law[0], 0.75));
static_assert(near(solution.rho[0], -5.0 / 8) && near(solution.rho[1], 15.0 / 8));
static_assert(near(solution.covariance(0, 0), 0.75));
static_assert(near(dobrushin(p).value, 0.6) && near(spectral_gap(p), 0.4) && mixing_time(p) == 3);
static_assert(near(oscillation(solution.rho), poisson_bound(p, f)));  // Lemma 3 is attained

// A cycle of 32 states that moves on half of the time. Its visits to one state are a renewal
// process.
constexpr auto visits = [] {
  static_matrix<32, 32> cycle;
  for (int x = 0; x < 32; ++x) cycle(x, x) = cycle(x, (x + 1) % 32) = 0.5;
  return solve_poisson(cycle, [] {
    static_matrix<32> first;
    first[0] = 1;
    return first;
  }());
}();
static_assert(near(visits.mean[0], 1.0 / 32) && near(visits.covariance(0, 0), 31.0 / 1024));

// A family P_θ, with π_θ(1) = s and a gap of s.
constexpr auto s = [](double theta) { return 1 / (1 + math::exp(theta)); };
constexpr auto leaving = [](double theta) { return s(theta) * (1 - s(theta)); };
constexpr finite_family family{[](double theta) {
                                 const double up = s(theta) * s(theta), down = leaving(theta);
                                 return static_matrix{{1 - up, up}, {down, 1 - down}};
                               },
                               [](double, int x) { return x - 0.5; }};
constexpr auto root = find_root(family, 1.0);
constexpr auto jacobian = family.jacobian(root.theta);
constexpr auto noise = family.poisson(root.theta).covariance;
static_assert(root.status == status::converged && near(root.theta, 0));
static_assert(near(jacobian(0, 0), -0.25) && near(noise(0, 0), 0.75));
static_assert(near(mean_path(family, 1e-4, 4), 1e-4 * math::exp(-1)));
static_assert(near(mixing_kappa(family.transitions, 0.0)(math::log(39)), 100));

// Which gain, and how accurate?
constexpr power_gain gain = harmonic_gain(optimal_matrix_gain(jacobian)(0, 0));
constexpr gaussian_limit limit(jacobian, noise, gain);
static_assert(near(gain.a(), 4) && near(limit.critical_gain(), 2));
static_assert(!gaussian_limit(jacobian, noise, harmonic_gain(1.9)).is_stable());
static_assert(near(limit.stationary_covariance()(0, 0), 3));
static_assert(near(limit.covariance(4)(0, 0), 3 * -math::expm1(-1)));
static_assert(near(path_covariance(family, 0.0, 1, gain).covariance(0, 0), 3 * -math::expm1(-0.25),
                   1e-8));
static_assert(best_block_length(jacobian, noise, power_gain(1, 0.7), 1000, noise).k0 > 1);
static_assert(near(averaged_covariance(jacobian, noise)(0, 0), 12));
static_assert(near(time_of_cost(harmonic_gain(2, 100), 4, 400), 2 * math::log(2)));
static_assert(near(a_priori_distance({.bound = 0.5}, time_of_steps(gain, 2)), 3));

// The gain 1/n with f = x − θ takes the mean of the chain, whose moments are known exactly.
constexpr auto moments = linear_moments(
    p, [](auto) { return static_matrix{-1.0}; }, [](auto x) { return static_matrix{f[x]}; },
    static_matrix{0.0}, 0, harmonic_gain(1), 2);
static_assert(near(moments.mean[0], (0.1 + 0.16) / 2));

// Will it converge? Not with a fixed k, which stays trapped in state 1 more often than not.
constexpr model_constants model{.field = {.bound = 0.5}, .mixing_decay = 1, .root_distance = 0};
constexpr metastable_state trap{.drift = 0.5, .escape_decay = 1};
static_assert(check_theorem_1(model, gain, fixed_length{1}) == violation::kappa_grows_too_slowly);
static_assert(!escapes_surely(trap, gain, fixed_length{1}));
static_assert(near(trapped_probability(trap, leaving, 0.0, gain, fixed_length{1}, 1000), 0.57888,
                   1e-5));
static_assert(near(trapped_probability(trap, leaving, 0.0, gain, fixed_length{1}), 0.5786989235));

constexpr adaptive_length cure(exponential_kappa({.rate = 2.5}), relaxing_rule{});
static_assert(sufficient_rate(model) == 2 && escapes_surely(trap, gain, cure));
static_assert(holds<check_theorem_2(model, harmonic_gain(4, 3), cure)>());
static_assert(holds<check_theorem_3(model, harmonic_gain(4, 3), cure)>());

}  // namespace

int main() { std::puts("Every statement was checked by the compiler."); }
