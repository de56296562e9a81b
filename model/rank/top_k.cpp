#include "model/rank/top_k.h"

#include "include/hyperclr/errors.h"
#include "kernels/ranking/select_best.h"

namespace hyperclr {

void select_best(std::span<float> scores, size_t k, std::vector<Recommendation>& best,
                 const ItemSet* allowed) {
  for (int32_t item = 0; allowed != nullptr && item < std::ssize(scores); ++item) {
    if (!allowed->contains(item)) scores[item] = kImpossible;
  }
  best.resize(std::min(k, scores.size()));
  const std::optional<size_t> count = select_best(std::span<const float>(scores), std::span(best));
  if (!count) throw NotFinite("a score is not finite; train the model again");
  best.resize(*count);
}

}  // namespace hyperclr
