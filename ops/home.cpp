#include <lehr/ops/home.h>

#include <dlfcn.h>
#include <link.h>

namespace lehr {

std::filesystem::path home_folder() {
  static const char kInThisObject = 0;
  Dl_info symbol;
  link_map* object = nullptr;
  dladdr1(&kInThisObject, &symbol, reinterpret_cast<void**>(&object), RTLD_DL_LINKMAP);
  const bool in_program = object == nullptr || *object->l_name == 0;
  // Read as a link, the program's folder is known even after a rebuild has replaced the file.
  const std::filesystem::path file = in_program ? std::filesystem::read_symlink("/proc/self/exe")
                                                : std::filesystem::weakly_canonical(object->l_name);
  return file.parent_path().parent_path();
}

std::string find_plugin(const std::string& name) {
  const auto beside = home_folder() / "lib" / name;
  return std::filesystem::exists(beside) ? beside.string() : name;
}

}  // namespace lehr
