#include <support/testing.h>

#include <sys/wait.h>

#include <fstream>

namespace lehr::testing {

TempFolder::TempFolder() {
  std::string name = std::filesystem::temp_directory_path() / "lehr-test-XXXXXX";
  require(mkdtemp(name.data()) != nullptr, "cannot make a temporary folder");
  path_ = name;
}

TempFolder::~TempFolder() {
  std::error_code ignored;
  std::filesystem::remove_all(path_, ignored);
}

bool has_mpi() {
  const bool named = std::getenv("LEHR_MPIRUN") != nullptr;
  if (!named) skip("ranks: lehr was built without MPI");
  return named;
}

std::string contents_of(const Path& path) {
  std::ifstream file(path, std::ios::binary);
  require(file.good(), "cannot read {}", path.string());
  return {std::istreambuf_iterator<char>(file), {}};
}

Outcome run_program(const TempFolder& folder, const std::string& command_line) {
  setenv("LEHR_TEST_BIN", std::filesystem::read_symlink("/proc/self/exe").parent_path().c_str(), 1);
  setenv("LEHR_TEST_FOLDER", (folder / "").c_str(), 1);
  const std::string script =
      R"(cd "$LEHR_TEST_FOLDER"; PATH=$LEHR_TEST_BIN:$PATH; exec >.out 2>.err; )" + command_line;
  const int status = std::system(script.c_str());
  return {WIFEXITED(status) ? WEXITSTATUS(status) : -1, contents_of(folder / ".out"),
          contents_of(folder / ".err")};
}

}  // namespace lehr::testing
