#include <monro/random/generator.hpp>
#include <support/catch.hpp>
#include <support/checkpoint_file.hpp>
#include <support/files.hpp>
#include <support/process.hpp>

#include <nlohmann/json.hpp>

#include <array>
#include <chrono>
#include <cmath>
#include <csignal>
#include <cstdlib>
#include <filesystem>
#include <string>
#include <thread>

namespace {

namespace fs = std::filesystem;
using nlohmann::json;

const std::string lattice_fit = "fit_lattice grid.csv --tolerance 0.3 --log-likelihood";
const std::string network_fit = "fit_network edges.csv --terms edges,gwesp:0.25 --tolerance 0.2";
const std::string dosing_fit = "fit_pharmacokinetics doses.csv --tolerance 0.2";
const std::string hidden_fit =
    lattice_fit + " --noisy --no-field --output restored.csv --max-sweeps 100000";
const std::string always_saving = " --checkpoint saved --checkpoint-every 0";

// A folder with the simulated data, and the checkpoints that version 1 of the format made from it.
struct fit_folder : test::workspace {
  fit_folder() { fs::copy(MONRO_SOURCE_DIR "/tests/examples/version_1", path("")); }

  // Everything that a fit prints but its time.
  [[nodiscard]] json result(const std::string& command) const {
    const outcome ran = run(command + " --json");
    INFO(ran.err);
    REQUIRE(ran.code == 0);
    json all = json::parse(ran.out);
    all.erase("seconds");
    return all;
  }

  [[nodiscard]] bool said(const std::string& text) const {
    return read(".err").find(text) != std::string::npos;
  }

  // Leaves no earlier output to be taken for that of the next program.
  [[nodiscard]] test::process start(const std::string& command) const {
    write(".err", "");
    return test::process(shell_line(command));
  }

  [[nodiscard]] int first_traced_step() const {
    const std::string rows = read("trace.csv");
    return std::stoi(rows.substr(rows.find('\n') + 1));
  }
};

// On a busy machine, a program can end before the test acts on it.
template <class Attempt>
bool in_some_attempt(Attempt attempt) {
  for (int left = 20; left > 0; --left) {
    if (attempt()) return true;
  }
  return false;
}

// Kills a fit once it has saved, and returns the file.
std::string early_checkpoint(const fit_folder& folder, const std::string& fit) {
  REQUIRE(in_some_attempt([&] {
    fs::remove(folder.path("saved"));
    test::process early = folder.start(fit + always_saving);
    return early.reaches([&] { return fs::exists(folder.path("saved")); }) &&
           early.end_with(SIGKILL);
  }));
  return folder.read("saved");
}

}  // namespace

TEST_CASE("fits that are killed at random moments resume to the unbroken result",
          "[examples][long]") {
  const char* const asked = std::getenv("MONRO_KILLS");
  const int kills = asked != nullptr ? std::stoi(asked) : 4;
  const std::array fits{lattice_fit, network_fit, dosing_fit, hidden_fit};
  const std::string often_saving = " --checkpoint saved --checkpoint-every 0.002";
  monro::generator rng(1);
  const auto threads = [&rng] { return " --threads " + std::to_string(1 + rng.below(2)); };
  int resumed = 0;
  for (const std::string& fit : fits) {
    CAPTURE(fit);
    const fit_folder folder;
    const json unbroken = folder.result(fit + " --threads 1 --trace unbroken.csv");
    const std::string traced = fit + " --trace trace.csv";
    const auto began = std::chrono::steady_clock::now();
    CHECK(folder.result(traced + often_saving + " --threads 1") == unbroken);
    auto length = 1.0 * (std::chrono::steady_clock::now() - began);
    for (int left = (kills + 3) / 4; left > 0;) {
      fs::remove(folder.path("saved"));
      test::process victim = folder.start(traced + often_saving + threads());
      std::this_thread::sleep_for(rng.uniform() * length);
      if (!victim.end_with(SIGKILL)) {
        length *= 0.9;
        continue;
      }
      --left;
      CHECK(folder.result(traced + " --checkpoint saved" + threads()) == unbroken);
      CHECK((folder.read("trace.csv") == folder.read("unbroken.csv")));
      resumed += folder.said("resuming from saved") ? 1 : 0;
    }
  }
  // The others were killed before their first save.
  CHECK(resumed >= kills / 4);
}

TEST_CASE("an interrupted fit saves, and goes on from there", "[examples]") {
  const int signal = GENERATE(SIGINT, SIGTERM);
  const fit_folder folder;
  const std::string saving = network_fit + " --threads 1 --checkpoint saved";
  const std::string before = early_checkpoint(folder, network_fit + " --threads 1");
  // No save is due in this run, so only the signal can change the file.
  REQUIRE(in_some_attempt([&] {
    folder.write("saved", before);
    test::process later = folder.start(saving);
    return later.reaches([&] { return folder.said("resuming"); }) && later.end_with(signal);
  }));
  CHECK(folder.said("interrupted; the same command resumes from saved"));
  CHECK((folder.read("saved") != before));
  CHECK(folder.result(saving + " --trace trace.csv") ==
        folder.result(network_fit + " --threads 1"));
  CHECK(folder.first_traced_step() > 2);
}

TEST_CASE("a failed write keeps the last good checkpoint, and the fit goes on", "[examples]") {
  const fit_folder folder;
  const std::string fit = dosing_fit + " --threads 1";
  const json unbroken = folder.result(fit);
  const std::string good = early_checkpoint(folder, fit);

  // Each write ends at 8 kB or less, as on a full disk. LLVM's OpenMP needs 1 kB to start.
  test::process cramped("ulimit -f 8; " + folder.shell_line(fit + always_saving));
  cramped.end_with(0);
  CHECK(folder.said("saved.partial: cannot be written"));
  CHECK_THAT(folder.read(".out"), test::contains("var_log_ka"));
  CHECK((folder.read("saved") == good));
  CHECK(!fs::exists(folder.path("saved.partial")));

  // Writes fail while a folder has the temporary name, and then succeed.
  REQUIRE(in_some_attempt([&] {
    folder.write("saved", good);
    fs::remove(folder.path("saved.partial"));
    fs::create_directory(folder.path("saved.partial"));
    test::process blocked = folder.start(fit + always_saving);
    REQUIRE(blocked.reaches([&] { return folder.said("any earlier checkpoint is kept"); }));
    fs::remove(folder.path("saved.partial"));
    return blocked.reaches([&] { return folder.read("saved") != good; }) &&
           blocked.end_with(SIGKILL);
  }));
  CHECK(folder.result(fit + " --checkpoint saved") == unbroken);
  CHECK(folder.said("resuming"));
}

TEST_CASE("a bad checkpoint is refused with its cause, and left alone", "[examples]") {
  const fit_folder folder;
  const std::string good = folder.read("fit_lattice.checkpoint");
  const auto refused = [&](const std::string& bytes, const std::string& cause,
                           const std::string& command = lattice_fit) {
    folder.write("saved", bytes);
    const auto ran = folder.run(command + always_saving);
    CHECK(ran.code == 2);
    CHECK_THAT(ran.err, test::contains("saved: ") && test::contains(cause));
    CHECK((folder.read("saved") == bytes));
  };
  const auto flipped = [&](std::size_t at) {
    std::string bytes = good;
    bytes[at] ^= 2;
    return bytes;
  };
  const auto changed = [&](auto change) {
    support::checkpoint parsed = support::parse_checkpoint("saved", good);
    change(parsed);
    support::write_checkpoint(folder.path("saved"), parsed);
    return folder.read("saved");
  };
  refused("", "is empty");
  refused("0 1\n1 0\n", "is not a checkpoint");
  refused(good.substr(0, 20), "is truncated within its header");
  refused(good.substr(0, good.size() - 1), "is truncated: it has");
  refused(good + '\n', "is corrupt: it has");
  refused(flipped(8), "format version 3");
  refused(flipped(good.size() / 2), "its checksum is wrong");
  refused(support::header_for(std::string(8, '\x7f')) + std::string(8, '\x7f'), "ends too soon");
  refused(changed([](auto& file) { file.stages[0].pop_back(); }), "does not fit this run");
  refused(good, "--seed was '0' and is now '1'", lattice_fit + " --seed 1");
  refused(good, "--periodic was 'off' and is now 'on'", lattice_fit + " --periodic");
  refused(good, "the program was 'fit_lattice'", network_fit);

  const std::string older = changed([](auto& file) {
    std::erase_if(file.made_by, [](const auto& entry) { return entry.first == "--ridge"; });
  });
  refused(older, "--ridge was '0' and is now '1'", lattice_fit + " --ridge 1");
  CHECK(folder.run(lattice_fit + " --threads 1 --checkpoint saved").code == 0);

  std::string labels = folder.read("grid.csv");
  labels[0] ^= 1;
  folder.write("grid.csv", labels);
  refused(good, "FILE was '1152 bytes with the checksum");
}

TEST_CASE("a checkpoint never takes another run's file, or the user's", "[examples]") {
  const fit_folder folder;
  {
    const support::checkpoint_lock held(folder.path("saved"));
    CHECK(folder.run(lattice_fit + always_saving).code == 2);
    CHECK(folder.said("saved: is in use by another run"));
  }
  folder.write("saved.partial", "0 1\n1 0\n");
  CHECK(folder.run(lattice_fit + always_saving).code == 2);
  CHECK(folder.read("saved.partial") == "0 1\n1 0\n");
  CHECK(!fs::exists(folder.path("saved.lock")));
}

TEST_CASE("a fit whose budget ended gives the same result from its checkpoint", "[examples]") {
  const std::string fit = GENERATE(as<std::string>{}, "fit_lattice grid.csv --max-sweeps 2000",
                                   "fit_boltzmann bits.txt --max-sweeps 70000");
  const fit_folder folder;
  const auto theta = [&] {
    const auto ran = folder.run(fit + " --threads 1 --json --checkpoint saved");
    CHECK(ran.code == 1);
    return json::parse(ran.out)["theta"];
  };
  const json first = theta();
  CHECK(theta() == first);
  CHECK(folder.said("resuming"));
}

TEST_CASE("a finished fit is printed again, and other limits lose nothing of it", "[examples]") {
  const fit_folder folder;
  const auto run = [&](const std::string& command) {
    json all = json::parse(folder.run(command + " --threads 1 --json --checkpoint saved").out);
    all.erase("seconds");
    return all;
  };
  SECTION("a hidden field keeps its second stage") {
    const std::string fit = "fit_lattice grid.csv --noisy --no-field --output restored.csv";
    const json first = run(fit + " --tolerance 0.3");
    REQUIRE(first["status"] == "converged");
    CHECK(run(fit + " --tolerance 0.01 --max-moves 20000")["moves"] >= first["moves"]);
    CHECK(run(fit + " --tolerance 0.3")["status"] == "converged");
  }
  SECTION("a first stage that was cut short is taken up") {
    const std::string fit =
        "fit_lattice grid.csv --noisy --no-field --output restored.csv --tolerance 0.3";
    CHECK(run(fit + " --max-seconds 0")["status"] == "out_of_budget");
    CHECK(run(fit) == folder.result(fit + " --threads 1"));
  }
  SECTION("the log-likelihood follows the estimate") {
    const json rough = run(lattice_fit);
    CHECK(run(lattice_fit) == rough);
    const json fine = run("fit_lattice grid.csv --tolerance 0.02 --log-likelihood");
    CHECK((fine["moves"] > rough["moves"] && fine["log_likelihood"] != rough["log_likelihood"]));
  }
  SECTION("a run that has met a larger tolerance needs no further step") {
    const std::string fit = GENERATE(as<std::string>{}, "fit_lattice grid.csv --max-moves 100000",
                                     "fit_boltzmann bits.txt --max-moves 1000000");
    const json cut = run(fit + " --tolerance 0.001");
    CHECK((cut["status"] == "out_of_budget" && cut["standard_error"][0].is_number()));
    const json enough = run(fit + " --tolerance 0.2");
    CHECK((enough["status"] == "converged" && enough["moves"] == cut["moves"]));
  }
  SECTION("a degenerate network stays as it was found") {
    std::string edges = "from,to\n";
    for (int i = 0; i < 120; ++i) {
      const int next = i / 3 * 3 + (i + 1) % 3;
      edges += std::to_string(i) + "," + std::to_string(next) + "\n";
    }
    folder.write("triangles.csv", edges);
    const json first = run("fit_network triangles.csv --terms edges,triangle");
    CHECK(first["status"] == "not_mixing");
    CHECK(run("fit_network triangles.csv --terms edges,triangle") == first);
  }
}

TEST_CASE("checkpoints of version 1 of the Gibbs models still load", "[examples][long]") {
  const std::string fit = GENERATE(as<std::string>{}, "fit_boltzmann bits.txt",
                                   "fit_rbm bits.txt --hidden 2", "fit_potts pairs.fasta");
  const fit_folder folder;
  const std::string saved = fit.substr(0, fit.find(' ')) + ".checkpoint";
  const json resumed = folder.result(fit + " --threads 1 --trace trace.csv --checkpoint " + saved);
  CHECK(resumed["status"] == "converged");
  CHECK(folder.first_traced_step() > 1);
}

TEST_CASE("another build may resume from data in a file, but not from simulated data",
          "[examples]") {
  const fit_folder folder;
  const auto as_if_rebuilt = [&](const std::string& command) {
    fs::remove(folder.path("saved"));
    REQUIRE(folder.run(command + always_saving).code == 0);
    support::checkpoint file = support::parse_checkpoint("saved", folder.read("saved"));
    for (auto& [name, value] : file.made_by) value = value == file.build ? "another" : value;
    file.build = "another";
    support::write_checkpoint(folder.path("saved"), file);
    return folder.run(command + always_saving).code;
  };
  CHECK(as_if_rebuilt("fit_lattice grid.csv --tolerance 0.3 --threads 1") == 0);
  CHECK(folder.said("the bits may differ"));
  CHECK(as_if_rebuilt("fit_lattice --tolerance 0.3 --threads 1") == 2);
  CHECK(folder.said("the build, which simulates the data, was 'another'"));
}

TEST_CASE("checkpoints of version 1 still load", "[examples]") {
  const std::string fit = GENERATE(lattice_fit, network_fit, dosing_fit) + " --threads 1";
  const fit_folder folder;
  const json fresh = folder.result(fit);
  const json resumed = folder.result(fit + " --trace trace.csv --checkpoint " +
                                     fit.substr(0, fit.find(' ')) + ".checkpoint");
  CHECK(folder.first_traced_step() > 8);
  for (std::size_t j = 0; j < fresh["theta"].size(); ++j) {
    // Of the difference. The two runs may have very different lengths.
    const double error = std::hypot(fresh["monte_carlo_error"][j].get<double>(),
                                    resumed["monte_carlo_error"][j].get<double>());
    CHECK_THAT(resumed["theta"][j].get<double>(), test::within(fresh["theta"][j], 5 * error));
  }
  if (fresh.contains("log_likelihood")) {
    CHECK_THAT(resumed["log_likelihood"].get<double>(), test::within(fresh["log_likelihood"], 0.2));
  }
}
