#include "model/rank/top_k.h"

#include "include/hyperclr/errors.h"
#include "kernels/ranking/select_best.h"

namespace hyperclr {

void select_best(std::span<const float> scores, size_t k, std::vector<Recommendation>& best,
                 const std::vector<bool>& allowed) {
  best.resize(std::min(k, scores.size()));
  const std::optional<size_t> count = select_best(scores, std::span(best), allowed);
  if (!count) throw NotFinite("a score is not finite; train the model again");
  best.resize(*count);
}

}  // namespace hyperclr
