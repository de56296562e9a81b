#include "model/networks/factories.h"

namespace hyperclr {

std::unique_ptr<Network> make_network(const Settings& settings, NetworkSize size) {
  static const std::map<std::string, decltype(&make_network)> factories{
      {"hyperclr", make_hyperclr}, {"hyperclr-paper", make_hyperclr}, {"gru4rec", make_gru4rec},
      {"caser", make_caser},       {"sasrec", make_sasrec},           {"hgn", make_hgn},
      {"cl4srec", make_cl4srec},   {"lightgcn", make_lightgcn},       {"hyperrec", make_hyperrec},
      {"apgl4sr", make_apgl4sr}};
  if (model_of(settings).needs.popularity) return make_popular(settings, size);
  return factories.at(settings.model)(settings, size);
}

}  // namespace hyperclr
