// A libFuzzer target for the checkpoint loader. The first byte of an input chooses what it is: a
// file, a body that gets a right header, or damage to the saved state of one of the solvers.
#include <monro/euler.hpp>
#include <monro/hooks/trace.hpp>
#include <monro/kernel/iid.hpp>
#include <monro/methods/log_likelihood.hpp>
#include <monro/methods/maximum_likelihood.hpp>
#include <monro/methods/solve.hpp>
#include <monro/models/boltzmann.hpp>
#include <monro/models/network.hpp>
#include <monro/models/noisy_lattice.hpp>
#include <monro/models/pairwise.hpp>
#include <monro/models/rbm.hpp>
#include <support/byte_archive.hpp>
#include <support/checkpoint_file.hpp>
#include <support/table.hpp>

#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <functional>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

namespace {

using namespace monro;
using Eigen::VectorXd;

template <class T>
std::string bytes_of(T& object) {
  std::string bytes;
  support::byte_writer{bytes}(object);
  return bytes;
}

template <class T>
bool accepts(T& object, std::string_view bytes) {
  try {
    support::byte_reader archive(bytes);
    archive(object);
    archive.expect_end();
    return true;
  } catch (const std::invalid_argument&) {
    return false;
  }
}

// Each three bytes are a place and the bits to flip there. Two left over are a length to cut to.
std::string damaged(std::string bytes, std::string_view edits) {
  const auto place = [&] {
    return (256 * static_cast<std::size_t>(static_cast<std::uint8_t>(edits[0])) +
            static_cast<std::uint8_t>(edits[1])) %
           bytes.size();
  };
  for (; edits.size() >= 3; edits.remove_prefix(3)) {
    bytes[place()] = static_cast<char>(bytes[place()] ^ edits[2]);
  }
  if (edits.size() == 2) bytes.resize(place());
  return bytes;
}

using target = std::function<void(std::string_view edits)>;

// Damages the state that `advance` reaches. Whatever is accepted must save and load again.
template <class Make, class Advance, class Use>
target target_of(Make make, Advance advance, Use use) {
  auto original = make();
  advance(original);
  return [make, use, saved = bytes_of(original)](std::string_view edits) {
    auto loaded = make();
    if (!accepts(loaded, damaged(saved, edits))) {
      if (edits.empty()) std::abort();
      return;
    }
    const std::string again = bytes_of(loaded);
    if (!accepts(loaded, again) || bytes_of(loaded) != again) std::abort();
    use(loaded);
  };
}

template <class Theta = VectorXd, class Make>
target solver_target(Make make, std::uint64_t steps) {
  const auto advance = [steps](auto& solver) {
    solver.run([steps](const step<Theta>& taken) { return taken.n == steps; });
  };
  return target_of(make, advance, [](auto&) {});
}

void add_lattices(std::vector<target>& all) {
  const noisy_lattice model(grid(3, 4, {0, 0, 1, 1, 0, 1, grid::outside, 1, 1, 0, 0, 1}));
  const auto fit = [model] {
    return likelihood_solver(model.field(), {.threads = 1, .max_sweeps = 20'000});
  };
  const auto value = [model] {
    const VectorXd theta = model.initial_estimate();
    return log_likelihood_solver(model, theta, model.reference(theta), {.threads = 1});
  };
  all.insert(all.end(), {solver_target(fit, 1), solver_target(fit, 14), solver_target(value, 20)});

  const auto field = [model] {
    return ensemble(model.field(), model.data(), 2, 0, thread_executor(1));
  };
  const auto sweep = [](auto& chain) {
    VectorXd drift(2);
    chain.average(VectorXd(VectorXd::Constant(2, 0.3)), 2, drift);
  };
  all.push_back(target_of(field, sweep, sweep));
}

void add_roots(std::vector<target>& all) {
  const auto f = [](const VectorXd& theta, const VectorXd& y) -> VectorXd { return y - theta; };
  for (const bool dense : {false, true}) {
    const auto root = [=] {
      solve_options options{.tolerance = 0.01};
      if (!dense) options.dense_limit = 0;
      return root_solver(VectorXd::Constant(2, 5),
                         markov_chain(f, iid(normal{}), VectorXd(VectorXd::Zero(2))), options);
    };
    all.insert(all.end(), {solver_target(root, 2), solver_target(root, 40)});
  }
}

void add_machines(std::vector<target>& all) {
  const std::vector<std::uint8_t> cells{0, 0, 0, 1, 1, 0, 1, 1, 1, state_table::missing};
  const state_table rows(cells, 2);
  const auto pairwise = [rows] {
    return pairwise_solver(pairwise_graph(2, 2), pairwise_data(rows, 2), {.threads = 1});
  };
  const auto boltzmann = [rows] {
    return boltzmann_solver(pairwise_graph(2, 2), rows, {.threads = 1});
  };
  const auto restricted = [data = rbm_data(sample_rbm(rbm::zero(3, 1), 8, 1), 3)] {
    return rbm_solver(data, 2, {.threads = 1});
  };
  all.insert(all.end(), {solver_target<Eigen::VectorXf>(pairwise, 20), solver_target(boltzmann, 3),
                         solver_target<Eigen::VectorXf>(restricted, 300)});
}

target network_target() {
  network::model model(6, {{0, 1}, {1, 2}, {0, 2}, {3, 4}},
                       {{network::term::edges}, {network::term::triangle}});
  model.prepare(VectorXd::Zero(2));
  const auto sweep = [model](network::model<>::state_type& x) {
    generator rng;
    VectorXd sum = VectorXd::Zero(2);
    for (int i = 0; i < 3; ++i) model.sweep(x, rng, sum);
  };
  return target_of([model] { return model.data(); }, sweep, sweep);
}

target euler_target() {
  const auto make = [] {
    return euler_solver(sde(0.0, 1.0, 0.0, 1.0), std::identity{},
                        euler_options{.steps = 2, .paths = 300, .bias_pairs = 600},
                        thread_executor(1));
  };
  const auto go_on = [](auto& solver) {
    try {
      solver.run([](const euler_progress& now) { return now.pass > 1; });
    } catch (const std::invalid_argument&) {
      return;
    }
  };
  return target_of(make, go_on, go_on);
}

target trace_target() {
  const auto extend = [](trace& path) {
    for (std::uint64_t n = 1; n <= 6; ++n) path.observe(step<double>{n, 1.0, 0.0, 1, 1, n});
  };
  return target_of([] { return trace({.capacity = 4}); }, extend, extend);
}

std::vector<target> all_targets() {
  const auto parse = [](std::string_view bytes) {
    try {
      support::parse_checkpoint("input", bytes);
    } catch (const support::bad_input&) {
      return;
    }
  };
  const auto parse_body = [parse](std::string_view body) {
    parse(support::header_for(body).append(body));
  };
  std::vector<target> all{parse, parse_body, network_target(), euler_target(), trace_target()};
  add_lattices(all);
  add_roots(all);
  add_machines(all);
  return all;
}

// Made before the fuzzer starts to time its inputs.
const std::vector<target> targets = all_targets();

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  if (size == 0) return 0;
  targets[data[0] % targets.size()]({reinterpret_cast<const char*>(data) + 1, size - 1});
  return 0;
}
