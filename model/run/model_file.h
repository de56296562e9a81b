// The contents of a run folder's binary files. docs/runs.md lists the arrays.
#pragma once

#include <iosfwd>
#include <string>
#include <string_view>

#include "model/networks/network.h"
#include "model/rank/model.h"

namespace hyperclr {

void write_model(std::ostream& out, const Model& model);
Model decode_model(std::string bytes, const Settings& settings, NetworkSize size);

std::string encode_histories(const Histories& histories);
Histories decode_histories(std::string_view bytes);

}  // namespace hyperclr
