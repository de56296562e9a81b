// Each is in the file of its network.
#pragma once

#include "model/networks/network.h"

namespace hyperclr {

std::unique_ptr<Network> make_hyperclr(const Settings& settings, NetworkSize size);
std::unique_ptr<Network> make_gru4rec(const Settings& settings, NetworkSize size);
std::unique_ptr<Network> make_caser(const Settings& settings, NetworkSize size);
std::unique_ptr<Network> make_sasrec(const Settings& settings, NetworkSize size);
std::unique_ptr<Network> make_hgn(const Settings& settings, NetworkSize size);
std::unique_ptr<Network> make_cl4srec(const Settings& settings, NetworkSize size);
std::unique_ptr<Network> make_lightgcn(const Settings& settings, NetworkSize size);
std::unique_ptr<Network> make_hyperrec(const Settings& settings, NetworkSize size);
std::unique_ptr<Network> make_apgl4sr(const Settings& settings, NetworkSize size);
std::unique_ptr<Network> make_popular(const Settings& settings, NetworkSize size);

}  // namespace hyperclr
