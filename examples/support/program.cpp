#include <support/program.hpp>
#include <support/table.hpp>

#include <CLI/CLI.hpp>

#include <exception>
#include <filesystem>
#include <iostream>
#include <new>
#include <type_traits>

namespace support {
namespace {

template <class T>
void declare(CLI::App& app, const argument& declared, T& variable) {
  if constexpr (std::is_same_v<T, bool>) {
    app.add_flag(declared.name, variable, declared.help);
  } else {
    CLI::Option* option = app.add_option(declared.name, variable, declared.help);
    if (variable != T{}) option->capture_default_str();
    if constexpr (std::is_same_v<T, std::uint64_t>) {
      // Without this, −1 would wrap round to the largest count.
      option->check([](const std::string& text) {
        return text.starts_with('-') ? "must not be negative" : "";
      });
    } else if constexpr (requires { variable.emplace_back(); }) {
      option->delimiter(',')->allow_extra_args(false);
    }
  }
}

void check_outputs(const std::vector<argument>& arguments) {
  namespace fs = std::filesystem;
  const auto path_of = [](const argument& given) {
    const auto* text = std::get_if<std::string*>(&given.variable);
    std::error_code unresolved;
    if (text == nullptr || (*text)->empty()) return fs::path();
    return fs::weakly_canonical(fs::absolute(**text), unresolved);
  };
  for (const argument& output : arguments) {
    const fs::path path = output.is_output ? path_of(output) : fs::path();
    if (path.empty()) continue;
    if (!fs::is_directory(path.parent_path()) || fs::is_directory(path)) {
      throw bad_input(path, 0, output.name + " needs a file in a folder that exists");
    }
    for (const argument& other : arguments) {
      if (&other != &output && path_of(other) == path) {
        throw bad_input(path, 0, output.name + " would overwrite the file given as " + other.name);
      }
    }
  }
}

}  // namespace

int run_program(int argc, char** argv, const std::string& description,
                const std::vector<argument>& arguments, const std::function<int()>& body) {
  const std::string name = std::filesystem::path(argv[0]).filename();
  CLI::App app(description, name);
  for (const argument& each : arguments) {
    std::visit([&](auto* variable) { declare(app, each, *variable); }, each.variable);
  }
  try {
    app.parse(argc, argv);
    check_outputs(arguments);
    return body();
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? 0 : 2;
  } catch (const std::bad_alloc&) {
    std::cerr << name << ": there is not enough memory for this input\n";
  } catch (const std::exception& error) {
    std::cerr << name << ": " << error.what() << '\n';
  }
  return 2;
}

}  // namespace support
