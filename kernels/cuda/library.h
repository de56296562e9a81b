// A library that is opened on first use, so that the program starts where it is missing.
#pragma once

#include <dlfcn.h>
#include <fmt/format.h>

#include <stdexcept>

namespace hyperclr::cuda {

// Stays loaded until the process ends.
class Library {
 public:
  Library(const char* name, int version, const char* product = "the CUDA libraries") {
    const std::string file = fmt::format("lib{}.so.{}", name, version);
    handle_ = dlopen(file.c_str(), RTLD_NOW | RTLD_LOCAL);
    if (handle_ == nullptr) {
      throw std::runtime_error(fmt::format(
          "{}; install {}, add the folder to LD_LIBRARY_PATH, or use the CPU", dlerror(), product));
    }
  }

  void* find(const char* symbol) const {
    void* address = dlsym(handle_, symbol);
    if (address == nullptr) throw std::runtime_error(dlerror());
    return address;
  }

 private:
  void* handle_;
};

// Declares a member that holds the function of that name, from the member `library`.
// NOLINTBEGIN(bugprone-macro-parentheses): the argument is a name, not an expression.
#define HYPERCLR_FUNCTION(name) \
  decltype(&::name) name = reinterpret_cast<decltype(&::name)>(library.find(#name))
// NOLINTEND(bugprone-macro-parentheses)

template <class Functions>
const Functions& loaded() {
  static const Functions functions;
  return functions;
}

}  // namespace hyperclr::cuda
