#include "kernels/common/op_name.h"

#include <cxxabi.h>

#include <cstdlib>
#include <memory>

namespace hyperclr {

std::string name_of_op(const std::type_info& type) {
  const std::unique_ptr<char, void (*)(void*)> full(
      abi::__cxa_demangle(type.name(), nullptr, nullptr, nullptr), std::free);
  constexpr std::string_view kNamespace = "hyperclr::";
  std::string name = full.get();
  while (name.find(kNamespace) != name.npos) name.erase(name.find(kNamespace), kNamespace.size());
  return name;
}

}  // namespace hyperclr
