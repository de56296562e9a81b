// No call's result is checked, since by default an MPI error ends the job with a message.
#include "engine/processes/mpi_module.h"

#include <mpi.h>

#include <algorithm>
#include <cstdlib>
#include <stdexcept>
#include <thread>
#include <vector>

namespace hyperclr {
namespace {

using namespace std::chrono_literals;

// MPI's counts are ints.
template <class T, class Send>
void in_pieces(std::span<T> values, size_t piece, Send send) {
  for (size_t done = 0; done < values.size(); done += piece) {
    send(&values[done], static_cast<int>(std::min(piece, values.size() - done)));
  }
}

class Mpi final : public Transport {
 public:
  Mpi() {
    // On a busy machine a process that only spins starves its peer, and a step takes thrice as
    // long.
    setenv("OMPI_MCA_mpi_yield_when_idle", "1", /*replace=*/0);
    int provided = 0;
    MPI_Init_thread(nullptr, nullptr, MPI_THREAD_FUNNELED, &provided);
    if (provided < MPI_THREAD_FUNNELED) {
      throw std::runtime_error("this MPI allows no threads in a process; use another build of it");
    }
    MPI_Comm_rank(MPI_COMM_WORLD, &place_.process);
    MPI_Comm_size(MPI_COMM_WORLD, &place_.size);
    MPI_Comm machine = MPI_COMM_NULL;
    MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, place_.process, MPI_INFO_NULL,
                        &machine);
    MPI_Comm_rank(machine, &place_.local_number);
    MPI_Comm_size(machine, &place_.local_size);
    MPI_Allreduce(&place_.process, &place_.machine, 1, MPI_INT, MPI_MIN, machine);
    MPI_Comm_free(&machine);
  }

  // Finalizing would wait for the processes that did not come.
  ~Mpi() override {
    meeting_ == MPI_REQUEST_NULL ? MPI_Finalize() : MPI_Abort(MPI_COMM_WORLD, EXIT_FAILURE);
  }

  Place place() const override { return place_; }

  // A blocking call would spin for as long as, say, the first process reads the log.
  bool meet(std::span<int> numbers, Deadline deadline) override {
    constexpr auto kAlert = 100us;
    constexpr std::chrono::nanoseconds kLongestNap = 2ms;
    least_.assign(numbers.begin(), numbers.end());
    MPI_Iallreduce(MPI_IN_PLACE, least_.data(), static_cast<int>(least_.size()), MPI_INT, MPI_MIN,
                   MPI_COMM_WORLD, &meeting_);
    const auto start = Deadline::clock::now();
    while (!all_have_come()) {
      const auto now = Deadline::clock::now();
      if (now > deadline) return false;
      if (now - start > kAlert) {
        std::this_thread::sleep_for(std::min((now - start) / 32, kLongestNap));
      }
    }
    std::ranges::copy(least_, numbers.begin());
    return true;
  }

  // MPI takes a buffer for each piece, and small ones come from the heap and stay in the cache.
  void sum(std::span<float> values) override {
    in_pieces(values, 1 << 17, [](float* piece, int count) {
      MPI_Allreduce(MPI_IN_PLACE, piece, count, MPI_FLOAT, MPI_SUM, MPI_COMM_WORLD);
    });
  }

  void broadcast(std::span<std::byte> bytes, int from) override {
    in_pieces(bytes, 1 << 30, [from](std::byte* piece, int count) {
      MPI_Bcast(piece, count, MPI_BYTE, from, MPI_COMM_WORLD);
    });
  }

  void gather(void* all, size_t row_bytes, std::span<const int> counts,
              std::span<const int> starts) override {
    MPI_Datatype row = MPI_DATATYPE_NULL;
    MPI_Type_contiguous(static_cast<int>(row_bytes), MPI_BYTE, &row);
    MPI_Type_commit(&row);
    MPI_Allgatherv(MPI_IN_PLACE, 0, MPI_DATATYPE_NULL, all, counts.data(), starts.data(), row,
                   MPI_COMM_WORLD);
    MPI_Type_free(&row);
  }

 private:
  // A collective takes several rounds, and a test may advance it by only one.
  bool all_have_come() {
    int done = 0;
    for (int tries = 0; tries < 16 && done == 0; ++tries) {
      MPI_Test(&meeting_, &done, MPI_STATUS_IGNORE);
    }
    return done != 0;
  }

  Place place_;
  MPI_Request meeting_ = MPI_REQUEST_NULL;
  std::vector<int> least_;  // MPI may still write it after a missed deadline
};

}  // namespace
}  // namespace hyperclr

hyperclr::Transport* hyperclr_open_mpi() { return new hyperclr::Mpi; }
