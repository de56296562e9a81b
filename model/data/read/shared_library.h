// A library that is loaded when a file needs it, so that no program pays for it at start-up.
#pragma once

#include <dlfcn.h>

#include <string>

#include "model/data/read/origin.h"

namespace hyperclr {

class SharedLibrary {
 public:
  // The library stays loaded, since what it throws may outlive this.
  SharedLibrary(const char* name, const Origin& needed_by, std::string_view remedy)
      : handle_(dlopen(name, RTLD_LAZY | RTLD_LOCAL)) {
    if (handle_ == nullptr) {
      needed_by.fail("reading it needs a library that does not load (" + std::string(dlerror()) +
                     "); " + std::string(remedy));
    }
  }

  template <class Function>
  Function* function(const char* name) const {
    void* address = dlsym(handle_, name);
    if (address == nullptr) throw std::runtime_error(dlerror());
    return reinterpret_cast<Function*>(address);
  }

 private:
  void* handle_;
};

}  // namespace hyperclr
