// SAEM for a one-compartment model with first-order absorption. Subject i has its own
// φ_i = (log ka, log V, log CL), three independent normals, and is measured with normal noise.
#include <monro/chain/ensemble.hpp>
#include <monro/core/averaged_robbins_monro.hpp>
#include <monro/gain/staged_gain.hpp>
#include <monro/length/fixed_length.hpp>
#include <monro/methods/solve.hpp>
#include <monro/noise/normal.hpp>
#include <support/dosing_file.hpp>
#include <support/fit_program.hpp>
#include <support/table.hpp>

#include <Eigen/Cholesky>
#include <Eigen/Core>
#include <Eigen/LU>

#include <algorithm>
#include <cmath>
#include <span>
#include <string>
#include <vector>

namespace {

using namespace monro;
using Eigen::Array3d, Eigen::Matrix3d, Eigen::Vector3d;
using support::subject;
using vector7 = Eigen::Matrix<double, 7, 1>;

vector7 stacked(const Array3d& first, const Array3d& second, double last) {
  return {first[0], first[1], first[2], second[0], second[1], second[2], last};
}

struct curve {
  double ka, volume, k;

  explicit curve(const Vector3d& phi)
      : ka(std::exp(phi[0])), volume(std::exp(phi[1])), k(std::exp(phi[2] - phi[1])) {}

  // The concentration for a unit amount.
  double operator()(double t) const {
    if (std::abs(ka - k) < 1e-7 * k) return ka / volume * t * std::exp(-k * t);
    return ka / (volume * (ka - k)) * (std::exp(-k * t) - std::exp(-ka * t));
  }
};

double squared_residuals(const subject& s, const Vector3d& phi) {
  const curve shape(phi);
  double sum = 0;
  for (const auto [t, y] : s.samples) sum += std::pow(y - s.amount * shape(t), 2);
  return sum;
}

struct population {
  Array3d mean;
  Array3d variance;
  double noise;  // a²

  [[nodiscard]] vector7 reported() const { return stacked(mean.exp(), variance, std::sqrt(noise)); }
  // −2 log of the joint density of a subject and its φ, less a constant.
  [[nodiscard]] double deviance(const Vector3d& phi, double residuals) const {
    return residuals / noise + ((phi.array() - mean).square() / variance).sum();
  }
};

// A `SweepKernel` whose θ is the mean of the sufficient statistics φ − centre, (φ − centre)² and
// the squared residual. `prepare` is the M-step, and a sweep draws each φ_i given its subject's
// data.
class saem {
 public:
  struct draw {
    Vector3d phi;
    double residuals;
  };
  using state_type = std::vector<draw>;
  using tally_type = vector7;

  saem(std::span<const subject> subjects, double samples, const population& start)
      : subjects_(subjects),
        samples_(samples),
        centre_(start.mean),
        law_(start),
        fits_(subjects.size(), {.mode = start.mean}) {
    for (int i = 0; i < 8; ++i) adapt();
  }

  [[nodiscard]] population maximise(const vector7& s) const {
    return {centre_ + s.head<3>().array(), s.segment<3>(3).array() - s.head<3>().array().square(),
            s[6]};
  }

  // Centres the statistics on the present mean, and returns those of the present parameters.
  // Noise under a large gain can drive a variance toward 0, where SAEM hardly moves, so each is
  // raised to at least what the data of one subject resolve.
  vector7 recentre() {
    Array3d curvature = Array3d::Zero();
    for (const local_fit& fit : fits_) curvature += fit.curvature.diagonal().array();
    const Array3d resolved = (law_.noise * static_cast<double>(fits_.size()) / curvature).min(1);
    centre_ = law_.mean;
    return stacked(Array3d::Zero(), law_.variance.max(resolved), law_.noise);
  }

  // One Gauss-Newton step toward the mode of each subject, where the curve is then linearised.
  void adapt() {
    for (std::size_t i = 0; i < fits_.size(); ++i) {
      const subject& s = subjects_[i];
      local_fit& fit = fits_[i];
      fit.linearise(s);
      fit.combine(law_);
      const auto cost = [&](const Vector3d& phi) {
        return law_.deviance(phi, squared_residuals(s, phi));
      };
      Vector3d move = fit.centre - fit.mode;
      for (int halvings = 0; halvings < 20 && !(cost(fit.mode + move) <= cost(fit.mode));
           ++halvings)
        move /= 2;
      fit.mode += move;
    }
  }

  void prepare(const vector7& s) {
    if (s == statistics_) return;
    statistics_ = s;
    law_ = maximise(s);
    for (local_fit& fit : fits_) fit.combine(law_);
  }

  [[nodiscard]] static tally_type empty_tally() { return vector7::Zero(); }

  // Metropolis-Hastings with independent proposals from Student's law of 4 degrees of freedom. Its
  // tails are heavier than the target's, so the chain is uniformly ergodic.
  void sweep(state_type& x, generator& rng, tally_type& tally) const {
    for (std::size_t i = 0; i < x.size(); ++i) {
      const local_fit& fit = fits_[i];
      const auto log_weight = [&](const draw& d) {
        const double distance = (fit.root * (d.phi - fit.centre)).squaredNorm();
        return 3.5 * std::log(4 + distance) - law_.deviance(d.phi, d.residuals) / 2;
      };
      Vector3d z;
      normal{}(z, rng);
      z *= std::sqrt(-2 / std::log(rng.uniform() * rng.uniform()));
      const Vector3d phi = fit.centre + fit.spread * z;
      const draw proposal{phi, squared_residuals(subjects_[i], phi)};
      if (std::log(rng.uniform()) < log_weight(proposal) - log_weight(x[i])) x[i] = proposal;
      const Array3d offset = x[i].phi.array() - centre_;
      tally += stacked(offset, offset.square(), x[i].residuals);
    }
  }

  void finish(const tally_type& tally, std::uint64_t count, vector7& drift) const {
    drift << tally.head<6>() / static_cast<double>(fits_.size()), tally[6] / samples_;
    drift = drift / static_cast<double>(count) - statistics_;
    if (!(law_.variance.minCoeff() > 0 && law_.noise > 0)) drift.setConstant(NAN);
  }

  // Every subject this many of its own standard deviations from its mode.
  [[nodiscard]] state_type start(double offset) const {
    state_type x;
    for (std::size_t i = 0; i < fits_.size(); ++i) {
      const Vector3d phi = fits_[i].mode + fits_[i].spread * Vector3d::Constant(offset);
      x.push_back({phi, squared_residuals(subjects_[i], phi)});
    }
    return x;
  }

  // Of the logarithms of the reported parameters, by Louis's identity: the information of the
  // complete data less the variance of its score, which is a sum over subjects.
  [[nodiscard]] vector7 standard_errors(state_type x, generator rng, int sweeps) const {
    Eigen::Matrix<double, 7, 7> information = Eigen::Matrix<double, 7, 7>::Zero();
    std::vector<vector7> means(x.size(), vector7::Zero());
    tally_type unused = empty_tally();
    for (int n = 0; n < sweeps; ++n) {
      sweep(x, rng, unused);
      for (std::size_t i = 0; i < x.size(); ++i) {
        const Array3d pull = (x[i].phi.array() - law_.mean) / law_.variance;
        const Array3d half_squares = pull.square() * law_.variance / 2;
        const double misfit = x[i].residuals / law_.noise;
        const vector7 score = stacked(pull, half_squares - 0.5,
                                      misfit - static_cast<double>(subjects_[i].samples.size()));
        information.diagonal() += stacked(law_.variance.inverse(), half_squares, 2 * misfit);
        information.diagonal<3>().head<3>() += pull.matrix();
        information.diagonal<-3>().head<3>() += pull.matrix();
        information.noalias() -= score * score.transpose();
        means[i] += score;
      }
    }
    for (const vector7& sum : means) information.noalias() += sum * sum.transpose() / sweeps;
    const Eigen::MatrixXd covariance =
        Eigen::MatrixXd(information / sweeps).partialPivLu().inverse();
    return covariance.diagonal().cwiseSqrt();
  }

 private:
  // A normal approximation to the law of one subject's φ given its data.
  struct local_fit {
    Vector3d mode;
    Matrix3d curvature = Matrix3d::Zero();
    Vector3d pull = Vector3d::Zero();
    Vector3d centre = Vector3d::Zero();
    Matrix3d root = Matrix3d::Zero();  // of the precision
    Matrix3d spread = Matrix3d::Zero();

    void linearise(const subject& s) {
      const auto moved = [&](int j) { return curve(mode + 1e-5 * Vector3d::Unit(j)); };
      const curve here(mode), ka = moved(0), volume = moved(1), clearance = moved(2);
      curvature.setZero();
      pull.setZero();
      for (const auto [t, y] : s.samples) {
        const Vector3d slope =
            (Array3d(ka(t), volume(t), clearance(t)) - here(t)) * s.amount / 1e-5;
        curvature += slope * slope.transpose();
        pull += slope * (y - s.amount * here(t) + slope.dot(mode));
      }
    }

    void combine(const population& law) {
      Matrix3d precision = curvature / law.noise;
      precision.diagonal().array() += law.variance.inverse();
      root = precision.llt().matrixU();
      spread = root.inverse();
      centre =
          spread * (spread.transpose() * (pull / law.noise + (law.mean / law.variance).matrix()));
    }
  };

  std::span<const subject> subjects_;
  double samples_;
  Array3d centre_;
  vector7 statistics_ = vector7::Constant(NAN);
  population law_;
  std::vector<local_fit> fits_;
};

// The best common curve on a grid of rates with ka > k; swapping the two gives the same curve.
population first_guess(const std::string& file, std::span<const subject> subjects, double samples) {
  double longest = 0;
  for (const subject& s : subjects) longest = std::max(longest, s.samples.back().time);
  population best{Array3d::Zero(), Array3d::Constant(0.3), INFINITY};
  for (int slow = -5; slow <= 8; ++slow) {
    for (int fast = slow + 1; fast <= 12; ++fast) {
      const Vector3d phi(fast / 2.0 - std::log(longest), 0, slow / 2.0 - std::log(longest));
      const curve shape(phi);
      double xx = 0, xy = 0, yy = 0;
      for (const subject& s : subjects) {
        for (const auto [t, y] : s.samples) {
          const double x = s.amount * shape(t);
          xx += x * x, xy += x * y, yy += y * y;
        }
      }
      const double noise = (yy - xy * xy / xx) / samples;
      if (!(xy > 0 && noise > 0 && noise < best.noise)) continue;
      best.mean = phi.array() + Array3d(0, 1, 1) * std::log(xx / xy);
      best.noise = noise;
    }
  }
  if (std::isinf(best.noise))
    throw support::bad_input(file, 0, "no concentration after the dose is positive");
  return best;
}

std::vector<subject> simulate(const population& truth, std::uint64_t seed) {
  generator rng(seed, unlimited);
  std::vector<subject> subjects(40, {.amount = 320, .samples = {}});
  for (subject& s : subjects) {
    Array3d z;
    normal{}(z, rng);
    const curve shape(truth.mean + truth.variance.sqrt() * z);
    for (const double t : {0.25, 0.5, 1.0, 2.0, 3.5, 5.0, 7.0, 9.0, 12.0, 24.0}) {
      s.samples.push_back({t, s.amount * shape(t) + std::sqrt(truth.noise) * standard_normal(rng)});
    }
  }
  return subjects;
}

support::fit_report fit(support::fit_program& program, std::span<const subject> subjects,
                        std::uint64_t max_sweeps) {
  std::uint64_t samples = 0;
  for (const subject& s : subjects) samples += s.samples.size();
  if (subjects.size() < 3 || samples < subjects.size() + 7) {
    throw support::bad_input(program.file, 0,
                             "too little data: the model needs at least 3 subjects, and 7 more "
                             "concentrations than subjects");
  }
  const auto count = static_cast<double>(samples);
  saem model(subjects, count, first_guess(program.file, subjects, count));
  ensemble chain(model, {model.start(-2), model.start(2)}, program.seed,
                 thread_executor(samples < 1000 ? 1 : program.threads));
  saem& kernel = chain.kernel();

  // A short classical run places the proposals, and finds the units of the tolerance.
  staged_gain gain(1, {.window = 32});
  const auto adapt = [&](const step<vector7>& taken) {
    if (taken.n % 4 == 0) kernel.adapt();
  };
  const auto pilot = averaged_robbins_monro(kernel.recentre(), chain, gain, fixed_length{2},
                                            {.steps = 100}, gain, adapt);
  const vector7 start = kernel.recentre();
  kernel.prepare(start);
  const auto logarithm_units = [](const vector7& s) {
    return stacked(Array3d::Ones(), s.segment<3>(3), 2 * s[6]);
  };
  const vector7 rough = kernel.standard_errors(chain.state(0), generator(program.seed, 2), 300);
  const vector7 scales =
      (rough.array() > 0).select(rough.cwiseMin(1), 1).cwiseProduct(logarithm_units(start));

  const auto show = [&](const step<vector7>& taken) {
    program.observe(step<vector7>{taken.n, kernel.maximise(taken.theta).reported(), taken.drift,
                                  taken.gain, taken.k, taken.moves});
  };
  if (max_sweeps == 0) max_sweeps = std::max<std::uint64_t>(200'000'000 / samples, 200'000);
  const auto root = solve(
      start, chain,
      {.tolerance = program.tolerance, .scales = scales, .max_moves = (max_sweeps + 1) / 2}, show);

  const vector7 theta = kernel.maximise(root.theta).reported();
  support::fit_report report{.status = root.status,
                             .theta = support::values_of(theta),
                             .sweeps = 2 * (pilot.moves + root.moves)};
  if (root.status != status::converged) {
    report.notes = {"Cause: " + root.reason +
                    ". If a variance is near 0, the data do not show that this parameter differs "
                    "between subjects."};
    return report;
  }
  kernel.prepare(root.theta);
  const vector7 errors = kernel.standard_errors(chain.state(0), generator(program.seed, 3), 2000);
  report.standard_error = support::values_of(vector7(errors.cwiseProduct(theta)));
  report.monte_carlo_error = support::values_of(vector7(
      root.monte_carlo_error.cwiseQuotient(logarithm_units(root.theta)).cwiseProduct(theta)));
  return report;
}

}  // namespace

int main(int argc, char** argv) {
  support::fit_program program;
  std::uint64_t max_sweeps = 0;
  const auto run = [&] {
    const population truth{Array3d(1.5, 32, 2.8).log(), {0.4, 0.04, 0.09}, 0.5};
    const auto data = program.file.empty() ? support::study{simulate(truth, program.seed)}
                                           : support::read_study(program.file);
    auto report = program.timed([&] { return fit(program, data.subjects, max_sweeps); });
    report.title = "One compartment with first-order absorption, in " +
                   std::to_string(data.subjects.size()) + " subjects";
    report.names = {"ka", "V", "CL", "var_log_ka", "var_log_V", "var_log_CL", "a"};
    report.extra = {{"rows_left_out", static_cast<double>(data.missing)}};
    if (data.missing > 0)
      report.notes.push_back("Rows left out for having no concentration: " +
                             std::to_string(data.missing));
    if (program.file.empty()) report.truth = support::values_of(truth.reported());
    return report;
  };
  return program.run(
      argc, argv, "Fits a population model of drug concentrations by SAEM.",
      "A table with the columns Subject, Wt, Dose (for each unit of Wt), Time and conc",
      {{"--max-sweeps", &max_sweeps, "The budget; by default about 2e8 evaluations of the curve"}},
      run);
}
