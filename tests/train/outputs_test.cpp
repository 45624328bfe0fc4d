#include <fcntl.h>
#include <lehr/train/data/writers.h>
#include <support/data_files.h>
#include <sys/stat.h>
#include <unistd.h>

#include <set>

namespace lehr::testing {
namespace {

namespace fs = std::filesystem;
using Names = std::set<std::string>;

Output output(const Path& path, const std::vector<Path>& keep = {}) { return {path, {".csv", "/"}, keep}; }

void write_result(const Path& path, std::string_view text) { write_file(output(path).path(), text); }

Names names_in(const Path& folder) {
  Names names;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder))
    names.insert(entry.path().filename());
  return names;
}

TEST_CASE("a link is written through and stays, even if it dangles") {
  const TempFolder folder;
  fs::create_directory(folder / "far");
  fs::create_symlink("far/next", folder / "link.csv");
  fs::create_symlink("target", folder / "far/next");
  for (const char* text : {"new", "replaced"}) {
    write_result(folder / "link.csv", text);
    CHECK(contents_of(folder / "far/target") == text);
    CHECK(fs::is_symlink(folder / "link.csv"));
    CHECK(names_in(folder / "far") == Names{"next", "target"});
  }
}

TEST_CASE("a folder is made behind a dangling link") {
  const TempFolder folder;
  fs::create_symlink("far", folder / "link");
  const Collection image = collect_array(ramp({1, 5, 5}));
  make_writer(output(folder / "link/"), image)->add(read_pixels(image[0]));
  CHECK(names_in(folder / "far") == Names{"0.png"});
}

TEST_CASE("a link that leads nowhere writable, or to an input, is refused") {
  const TempFolder folder;
  fs::create_symlink("loop.csv", folder / "loop.csv");
  CHECK_REFUSED(output(folder / "loop.csv"), "symbolic links");
  fs::create_symlink("none/a.csv", folder / "lost.csv");
  CHECK_REFUSED(output(folder / "lost.csv"), "its folder does not exist");
  fs::create_symlink("other.csv", folder / "link.csv");
  CHECK_REFUSED(output(folder / "link.csv", {folder / "other.csv"}), "also uses it");
}

TEST_CASE("a FIFO is written to") {
  const TempFolder folder;
  REQUIRE(mkfifo((folder / "pipe").c_str(), 0600) == 0);
  fs::create_symlink("pipe", folder / "link.csv");
  const OpenFile reader(fdopen(open((folder / "pipe").c_str(), O_RDONLY | O_NONBLOCK), "r"), std::fclose);
  write_result(folder / "link.csv", "rows");
  std::string text(10, 0);
  text.resize(std::fread(text.data(), 1, text.size(), reader.get()));
  CHECK(text == "rows");
  CHECK(fs::is_fifo(folder / "pipe"));
}

TEST_CASE("a descriptor that is redirected to a file is written at its place") {
  const TempFolder folder;
  const OpenFile log(std::fopen((folder / "log").c_str(), "w"), std::fclose);
  const int descriptor = fileno(log.get());
  fs::create_symlink(fmt::format("/dev/fd/{}", descriptor), folder / "link.csv");
  REQUIRE(write(descriptor, "a", 1) == 1);
  write_result(folder / "link.csv", "b");
  REQUIRE(write(descriptor, "c", 1) == 1);
  CHECK(contents_of(folder / "log") == "abc");
}

TEST_CASE("a read-only file is refused, even for root") {
  const TempFolder folder;
  const Path path = put(folder / "a.csv", "old");
  fs::permissions(path, fs::perms{0444});
  fs::create_symlink(path, folder / "link.csv");
  CHECK_REFUSED(output(path), "a.csv: it is read-only");
  CHECK_REFUSED(output(folder / "link.csv"), "link.csv: it is read-only");
  CHECK_REFUSED(write_file(path, "new"), "read-only");
  CHECK(contents_of(path) == "old");
}

TEST_CASE("a replaced file keeps its permissions") {
  const TempFolder folder;
  const Path path = put(folder / "a.csv", "old");
  for (const fs::perms permissions : {fs::perms{0600}, fs::perms{0777}}) {
    fs::permissions(path, permissions);
    write_result(path, "new");
    CHECK(fs::status(path).permissions() == permissions);
  }
}

TEST_CASE("a file is replaced whole or not at all, however long its name") {
  for (const std::string& name : {std::string("a.csv"), std::string(251, 'a') + ".csv"}) {
    const TempFolder folder;
    write_result(folder / name, "old");
    {
      FileWriter abandoned(folder / name);
      abandoned.write("new");
      Names names = names_in(folder / "");
      names.erase(name);
      REQUIRE(names.size() == 1);
      const Path partial = *names.begin();
      CHECK(partial.extension() == kPartialExtension);
      CHECK(partial.stem().stem().extension() == ".csv");
    }
    CHECK(contents_of(folder / name) == "old");
    CHECK(names_in(folder / "") == Names{name});
  }
}

TEST_CASE("what cannot be made is refused before there is anything to write") {
  const TempFolder folder;
  CHECK_REFUSED(output(folder / (std::string(300, 'a') + ".csv")), "too long");
  put(folder / "file", "");
  CHECK_REFUSED(output(folder / "file/"), "file is not a folder");
  CHECK_REFUSED(output(folder / "file/deeper/"), "file is not a folder");
  CHECK_REFUSED(output(folder / ""), "the folder is not empty");
}

}  // namespace
}  // namespace lehr::testing
