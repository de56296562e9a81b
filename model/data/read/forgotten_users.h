// Users who are to stay out of a run, known only by salted hashes of their ids.
#pragma once

#include <set>
#include <string>
#include <string_view>

namespace hyperclr {

struct ForgottenUsers {
  std::string salt;  // drawn for the first user
  std::set<std::string> hashes;

  void add(std::string_view id);
  bool contains(std::string_view id) const;

  bool operator==(const ForgottenUsers&) const = default;
};

}  // namespace hyperclr
