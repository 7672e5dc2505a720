// Each branch makes one mistake. Its comment is what the compiler's message must contain.
#include <monro/driver.hpp>

#include <cstdint>

using namespace monro;

struct parts {
  static constexpr double theta0 = 0;
  static constexpr auto field = [](double theta, double x) { return x - theta; };
  static constexpr auto kernel = [](double, double& x, generator& rng) { x = rng.uniform(); };
  static constexpr auto gain = [](std::uint64_t) { return 0.1; };
  static constexpr auto length = [](std::uint64_t, double) { return 1; };
  struct hook {
    void observe(const step<double>& /*taken*/) {}
  };
};

struct chosen : parts {
#if defined(INTEGER_THETA)  // Parameter
  static constexpr int theta0 = 0;
#elif defined(KERNEL_BY_VALUE)          // take x by non-const
  static constexpr auto kernel = [](double, double, generator&){};
#elif defined(GENERIC_KERNEL_BY_VALUE)  // take x by non-const
  static constexpr auto kernel = [](auto, auto, auto&){};
#elif defined(GENERATOR_BY_VALUE)       // rng as generator&
  static constexpr auto kernel = [](double, double& x, generator rng) { x = rng.uniform(); };
#elif defined(FIELD_WITHOUT_THETA)      // a Field must be
  static constexpr auto field = [](double x) { return x; };
#elif defined(SUM_BY_VALUE)             // a Field must be
  static constexpr auto field = [](double, double, double){};
#elif defined(NOISE_BY_VALUE)           // a Noise must be
  static constexpr iid kernel{[](double, generator&) {}};
#elif defined(NUMBER_AS_GAIN)           // Gain
  static constexpr double gain = 0.1;
#elif defined(NUMBER_AS_LENGTH)         // AveragingLength
  static constexpr int length = 10;
#elif defined(HOOK_WITHOUT_ROLE)        // a Hook must be
  struct hook {
    void operator()(double /*theta*/) {}
  };
#elif defined(PROJECTION_BY_VALUE)      // a Hook must be
  struct hook {
    bool project(double /*theta*/) { return false; }
  };
#elif defined(ONE_WRONG_HOOK_MEMBER)    // a Hook must be
  struct hook : parts::hook {
    bool stop(int /*n*/) { return false; }
  };
#endif
};

int main() {
  auto chain = markov_chain(chosen::field, chosen::kernel, 0.0);
  averaged_robbins_monro(chosen::theta0, chain, chosen::gain, chosen::length, {.steps = 1},
                         chosen::hook{});
}
