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
  return std::filesystem::weakly_canonical(in_program ? "/proc/self/exe" : object->l_name)
      .parent_path()
      .parent_path();
}

std::string find_plugin(const std::string& name) {
  const auto beside = home_folder() / "lib" / name;
  return std::filesystem::exists(beside) ? beside.string() : name;
}

}  // namespace lehr
