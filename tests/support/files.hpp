#pragma once

#include <support/catch.hpp>

#include <sys/wait.h>

#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <optional>
#include <sstream>
#include <string>

namespace test {

inline std::string contents(const std::filesystem::path& path) {
  std::ostringstream text;
  text << std::ifstream(path, std::ios::binary).rdbuf();
  return text.str();
}

/// The folder of real data. Without one it reports a skip, and the test should return.
inline std::optional<std::filesystem::path> data_folder() {
  const char* chosen = std::getenv("MONRO_DATA_DIR");
  const std::filesystem::path folder = chosen ? chosen : MONRO_SOURCE_DIR "/../shared/data";
  if (std::filesystem::is_directory(folder)) return folder;
  WARN("SKIPPED: no data folder at " << folder << "; set MONRO_DATA_DIR");
  SUCCEED();
  return std::nullopt;
}

/// A temporary folder in which example programs run.
class workspace {
 public:
  struct outcome {
    int code;
    std::string out;
    std::string err;
  };

  workspace() {
    std::string name = std::filesystem::temp_directory_path() / "monro-XXXXXX";
    REQUIRE(mkdtemp(name.data()) != nullptr);
    folder_ = name;
  }
  workspace(const workspace&) = delete;
  workspace& operator=(const workspace&) = delete;
  ~workspace() {
    std::error_code ignored;
    std::filesystem::remove_all(folder_, ignored);
  }

  [[nodiscard]] std::filesystem::path path(const std::string& name) const { return folder_ / name; }
  [[nodiscard]] std::string read(const std::string& name) const { return contents(path(name)); }
  void write(const std::string& name, const std::string& text) const {
    std::ofstream(path(name), std::ios::binary) << text;
  }

  /// What makes a shell become "program arguments...", with its output in .out and .err.
  [[nodiscard]] std::string shell_line(const std::string& command) const {
    return "cd '" + folder_.string() + "' && exec '" MONRO_EXAMPLES_DIR "'/" + command +
           " >.out 2>.err";
  }

  /// Runs "program arguments..." through the shell.
  [[nodiscard]] outcome run(const std::string& command) const {
    const int status = std::system(shell_line(command).c_str());
    return {WIFEXITED(status) ? WEXITSTATUS(status) : -1, read(".out"), read(".err")};
  }

 private:
  std::filesystem::path folder_;
};

}  // namespace test
