#pragma once

#include <filesystem>

namespace lehr {

// The folder whose lib/ and share/lehr/ hold the plugins and the bundled files: the one above the program or
// shared library that this code is in.
std::filesystem::path home_folder();

// A plugin's file there, or else its bare name, for the library path to find.
std::string find_plugin(const std::string& name);

}  // namespace lehr
