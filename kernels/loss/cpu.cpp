// A group of queries keeps its softmax weights, so the loss and both gradients take three products.
// The logits lie with a query in each lane, so no softmax needs a sum across lanes.
//
// The first pass scores a block of candidates, and while that is in the cache adds its weights to
// the totals and to the queries' gradient. Once the totals are known, the second pass turns the
// kept weights into the candidates' gradient.
#include "kernels/cpu/device.h"
#include "kernels/cpu/multiply.h"

namespace hyperclr::cpu::HYPERCLR_ISA {
namespace {

constexpr int kTile = kQueryTile;
constexpr int kBlock = 16 * kTileRows;  // candidates whose logits share the first-level cache
constexpr int kMostTiles = 32;          // of a group
constexpr int kMostTasks = 128;         // a task is a tile and a slice, which is a run of blocks
// Weights are exp(s - shift), and a shift starts at 0. A group whose largest logit for some query
// lies further than this from its shift is scored again. Scaled cosines never are.
constexpr float kReach = 30;

template <class Format>
class Softmax {
  static constexpr int kPerWord = Format::kPerWord;
  static constexpr int kTileWords = kTile / kPerWord;

  // More tiles in a group pay for a pass over the candidates' gradient and for its barriers, and
  // take more memory. Against a step's negatives, all its queries are one group.
  static int tiles_for(const Logits& logits) {
    constexpr int kBudget = 1 << 20;  // words
    const int fitting = kBudget / kTileWords / greater(1, logits.candidate_rows.capacity);
    return lesser(greater(2 * kPerWord, lesser(fitting, kMostTiles)),
                  ceil_div(logits.query_rows.capacity, kTile));
  }

 public:
  Softmax(const LogSumExp& op, Arena::Scope& scratch)
      : op_(op),
        dim_(op.logits.queries.width),
        queries_(op.logits.query_rows.size()),
        candidates_(op.logits.candidate_rows.size()),
        blocks_(ceil_div(candidates_, kBlock)),
        tiles_(tiles_for(op.logits)),
        group_(tiles_ * kTile),
        most_slices_(kMostTasks / greater(4, tiles_)),
        slices_(lesser(ceil_div(blocks_, 4), most_slices_)),
        room_(round_up(op.logits.candidate_rows.capacity, kBlock)),
        along_(scratch.matrix(kPerWord > 1 ? room_ : 0, dim_ / kPerWord)),
        down_(scratch.matrix(kPerWord > 1 ? room_ / kPerWord : 0, dim_)),
        columns_(scratch.matrix(tiles_ * dim_ / kPerWord, kTile)),
        scaled_(scratch.matrix(tiles_ * kTileWords, dim_)),
        weights_(scratch.matrix(tiles_ * room_, kTileWords)),
        tops_(scratch.matrix(most_slices_, group_)),
        totals_(scratch.matrix(most_slices_, group_)),
        sums_(scratch.matrix(most_slices_ * group_, dim_)) {}

  void run(CpuDevice& device) {
    if constexpr (kPerWord > 1) {
      device.for_each_task(blocks_, [&](int block) { pack_candidates(block * kBlock); });
    }
    for (int first = 0; first < queries_; first += group_) {
      const int tiles = lesser(tiles_, ceil_div(queries_ - first, kTile));
      float shifts[kMostTiles * kTile] = {};
      const auto score = [&](int task) {
        const int t = task % tiles;
        score_slice(first + t * kTile, t, task / tiles, shifts + t * kTile);
      };
      device.for_each_task(tiles, [&](int t) {
        const int top = first + t * kTile;
        pack_transposed<Format>(op_.logits.queries.from_row(top), queries_ - top, columns(t));
      });
      device.for_each_task(slices_ * tiles, score);
      if (move_shifts(first, tiles, shifts)) device.for_each_task(slices_ * tiles, score);
      device.for_each_task(tiles * kTileWords,
                           [&](int row) { finish_queries(first, row, shifts); });
      device.for_each_task(blocks_,
                           [&](int block) { pull_candidates(first, tiles, block * kBlock); });
    }
  }

 private:
  Out columns(int t) const { return columns_.from_row(t * dim_ / kPerWord); }
  Out weights(int t, int c) const { return weights_.from_row(int64_t{t} * room_ + c); }
  // The candidates from c on, as the left factor of the logits and the right one of dqueries.
  In along(int c) const { return (kPerWord > 1 ? along_ : op_.logits.candidates).from_row(c); }
  In down(int c) const {
    return (kPerWord > 1 ? down_ : op_.logits.candidates).from_row(c / kPerWord);
  }

  __attribute__((flatten)) void pack_candidates(int begin) const {
    const In block = op_.logits.candidates.from_row(begin);
    const int size = lesser(kBlock, candidates_ - begin);
    for (int c = 0; c < size; ++c) pack_row<Format>(block[c], along_.width, along_[begin + c]);
    pack_columns<Format>(block, size, down_.from_row(begin / kPerWord));
  }

  __attribute__((flatten)) void score_slice(int top, int t, int64_t slice,
                                            const float* shifts) const {
    alignas(64) float memory[kBlock * kTile];
    const Out s{memory, kTile};
    float* tops = tops_[slice] + t * kTile;
    float* totals = totals_[slice] + t * kTile;
    Team::each(kTile, [&](auto at) {
      at.store(tops, at.zero() + kLowest);
      at.store(totals, at.zero());
    });
    const auto start = static_cast<int>(slice * blocks_ / slices_) * kBlock;
    const int end = lesser(candidates_, static_cast<int>((slice + 1) * blocks_ / slices_) * kBlock);
    for (int begin = start; begin < end; begin += kBlock) {
      const int size = lesser(kBlock, end - begin);
      score_block(top, t, begin, size, s);
      exponentiate(s, size, shifts, tops, totals, weights(t, begin));
      multiply_into<Format>({sums_.from_row(slice * group_ + t * kTile), begin > start},
                            lesser(kTile, queries_ - top), ceil_div(size, kPerWord), transposed(s),
                            down(begin));
    }
  }

  // Each product asks for what the next ones will touch, which saves a quarter of the time in bf16.
  void score_block(int top, int t, int begin, int size, Out s) const {
    const Logits& logits = op_.logits;
    multiply<Format>(size, dim_ / kPerWord, as_is(along(begin)), columns(t),
                     [s, kept = weights(t, begin), next = along(begin + kBlock),
                      other = down(begin)](auto at, int c, auto value) {
                       at.store(s[c], value);
                       if (at.column > 0) return;
                       Team::prefetch(kept[c], kTileWords);
                       Team::prefetch(next[c], next.width);
                       if (kPerWord > 1) Team::prefetch(other.data + c * next.width, next.width);
                     });
    for (int c = 0; logits.offsets != nullptr && c < size; ++c) {
      Team::each(kTile,
                 [&](auto at) { at.store(s[c], at.load(s[c]) + logits.offsets[begin + c]); });
    }
    for (int c = 0; logits.hidden && c < size; ++c) {
      for (Word bits = logits.hidden[top / kTile][begin + c]; bits != 0; bits &= bits - 1) {
        s[c][__builtin_ctzll(bits)] = kImpossible;
      }
    }
    if (size % kPerWord != 0) {
      Team::each(kTile, [&](auto at) { at.store(s[size], at.zero() + kImpossible); });
    }
  }

  // Leaves the weights in s, packed down its columns, and in `kept`, packed along its rows.
  static void exponentiate(Out s, int size, const float* shifts, float* tops, float* totals,
                           Out kept) {
    sweep<2 / kPerWord>(kTileWords, [&](auto at) {
      using Value = typename decltype(at)::Value;
      Value top[kPerWord];
      Value total[kPerWord];
      Value shift[kPerWord];
      for (int j = 0; j < kPerWord; ++j) {
        top[j] = at.load(tops + j * kTileWords);
        total[j] = at.zero();
        shift[j] = at.load(shifts + j * kTileWords);
      }
      for (int c = 0; c < size; c += kPerWord) {
        Value weight[kPerWord][kPerWord];
        for (int i = 0; i < kPerWord; ++i) {
          for (int j = 0; j < kPerWord; ++j) {
            const Value logit = at.load(s[c + i] + j * kTileWords);
            top[j] = max(top[j], logit);
            weight[i][j] = exp(logit - shift[j]);
            total[j] = total[j] + weight[i][j];
          }
        }
        for (int i = 0; i < kPerWord; ++i) {
          at.store(kept[c + i], Format::join([&](int j) { return weight[i][j]; }));
          at.store(s[c / kPerWord] + i * kTileWords,
                   Format::join([&](int j) { return weight[j][i]; }));
        }
      }
      for (int j = 0; j < kPerWord; ++j) {
        at.store(tops + j * kTileWords, top[j]);
        at.store(totals + j * kTileWords, at.load(totals + j * kTileWords) + total[j]);
      }
    });
  }

  __attribute__((flatten)) bool move_shifts(int first, int tiles, float* shifts) const {
    float tops[kMostTiles * kTile];
    Team::each(tiles * kTile, [&](auto at) {
      auto top = at.load(tops_[0]);
      for (int slice = 1; slice < slices_; ++slice) top = max(top, at.load(tops_[slice]));
      at.store(tops, top);
    });
    bool moved = false;
    for (int q = 0; q < tiles * kTile; ++q) {
      if (first + q < queries_) tops[q] = greater(tops[q], op_.log_rest(first + q));
      if (fabsf(tops[q]) > kReach) shifts[q] = tops[q], moved = true;
    }
    return moved;
  }

  // Finishes the queries that share a word of the kept weights, and scales them for the second
  // pass.
  __attribute__((flatten)) void finish_queries(int first, int row, const float* shifts) const {
    const auto query = [&](int part) {
      return row / kTileWords * kTile + row % kTileWords + part * kTileWords;
    };
    float scales[kPerWord] = {};
    for (int part = 0; part < kPerWord && first + query(part) < queries_; ++part) {
      const int q = query(part);
      float total = expf(op_.log_rest(first + q) - shifts[q]);
      for (int slice = 0; slice < slices_; ++slice) total += totals_[slice][q];
      op_.log_totals[first + q] = shifts[q] + logf(total);
      scales[part] = op_.weight / op_.logits.query_rows.divisor() / total;
      Team::each(dim_, [&](auto at) {
        auto sum = at.zero();
        for (int slice = 0; slice < slices_; ++slice) {
          sum = sum + at.load(sums_[slice * group_ + q]);
        }
        put(at, op_.dqueries[first + q], scales[part] * sum);
      });
    }
    Team::each(dim_, [&](auto at) {
      at.store(scaled_[row], Format::join([&](int part) {
                 const int q = first + query(part);
                 return q < queries_ ? scales[part] * at.load(op_.logits.queries[q]) : at.zero();
               }));
    });
  }

  void pull_candidates(int first, int tiles, int begin) const {
    const Sink& sink = op_.dcandidates;
    for (int t = 0; t < tiles; ++t) {
      const Sink block{sink.matrix.from_row(begin), sink.add || first + t > 0};
      const bool last = t + 1 == tiles;
      const In next = last ? weights(0, begin + kBlock) : weights(t + 1, begin);
      multiply<Format>(lesser(kBlock, candidates_ - begin), kTileWords, as_is(weights(t, begin)),
                       scaled_.from_row(t * kTileWords), [=](auto at, int c, auto value) {
                         put(at, block[c], value);
                         if (at.column == 0) Team::prefetch(next[c], kTileWords);
                         if (last) at.prefetch(block.matrix[c + kBlock]);
                       });
    }
  }

  const LogSumExp& op_;
  int dim_;
  int queries_;
  int candidates_;
  int blocks_;
  int tiles_;  // of a full group
  int group_;  // and its queries
  int most_slices_;
  int slices_;
  int room_;
  Out along_;    // the candidates, packed along their rows
  Out down_;     // and down their columns
  Out columns_;  // each tile's queries, transposed
  Out scaled_;   // each tile's queries, times weight / total
  Out weights_;  // [tiles × candidates × tile]
  Out tops_;     // [slices × group] the largest logit
  Out totals_;   // [slices × group] Σ weights
  Out sums_;     // [slices × group × dim] Σ weight × candidate
};

}  // namespace

void run_tiles(const LogSumExp& op, CpuDevice& device) {
  with_format(op.logits.precision, [&]<class Format>(Format) {
    auto scratch = device.scratch();
    Softmax<Format>(op, scratch).run(device);
  });
}

}  // namespace hyperclr::cpu::HYPERCLR_ISA
