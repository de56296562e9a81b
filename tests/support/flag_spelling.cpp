// Makes the library's messages read as the programs' do, in tests that call it directly.
#include "apps/cli/spelling.h"
#include "include/hyperclr/messages.h"

namespace {

__attribute__((constructor)) void spell_options_as_flags() {
  hyperclr::spell_options_with(hyperclr::spell_as_flag);
}

}  // namespace
