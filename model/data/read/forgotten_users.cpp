#include "model/data/read/forgotten_users.h"

#include <fmt/core.h>

#include <random>

#include "model/data/read/id_table.h"

namespace hyperclr {
namespace {

std::string salted_hash(std::string salt, std::string_view id) {
  return fmt::format("{:016x}", hash_id(salt.append(id)));
}

}  // namespace

void ForgottenUsers::add(std::string_view id) {
  constexpr size_t kSaltDigits = 32;
  while (salt.size() < kSaltDigits) salt += fmt::format("{:08x}", std::random_device()());
  hashes.insert(salted_hash(salt, id));
}

bool ForgottenUsers::contains(std::string_view id) const {
  return !hashes.empty() && hashes.contains(salted_hash(salt, id));
}

}  // namespace hyperclr
