#pragma once

#include <string>
#include <typeinfo>

namespace hyperclr {

// The type's name without the project's namespace, as profiles and benchmarks show it.
std::string name_of_op(const std::type_info& type);

}  // namespace hyperclr
