// NCCL between the processes of one machine, through shared memory. Misuse that would hang a GPU or
// corrupt its data is a fault.
#include <fcntl.h>
#include <fmt/format.h>
#include <nccl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <cstdlib>
#include <cstring>
#include <memory>
#include <span>
#include <thread>

#include "tests/emulator/memory.h"
#include "tests/emulator/stream.h"

using namespace hyperclr::emulator;

namespace {

// All ranks must make the same call.
struct Call {
  bool gathers;
  bool captured;
  ncclDataType_t type;
  size_t count;

  bool operator==(const Call&) const = default;
  size_t bytes() const { return count * (type == ncclFloat32 ? sizeof(float) : 1); }
};

// What one rank shows the others.
struct Desk {
  std::atomic<int64_t> barriers;
  int ranks;
  int gpu;
  Call call;
  float data[1 << 22];
};

int current_gpu() {
  int gpu = 0;
  cudaGetDevice(&gpu);
  return gpu;
}

}  // namespace

struct ncclComm {
  std::span<Desk> desks;
  int rank;
  std::shared_ptr<int> users = std::make_shared<int>();  // shared with all work that needs it

  Desk& own() const { return desks[rank]; }

  void barrier() const {
    using namespace std::chrono_literals;
    const auto deadline = std::chrono::steady_clock::now() + 2min;
    const int64_t number = ++own().barriers;
    while (std::ranges::any_of(desks, [&](const Desk& desk) { return desk.barriers < number; })) {
      require(std::chrono::steady_clock::now() < deadline, "NCCL: another rank never came");
      std::this_thread::sleep_for(100us);
    }
  }

  // `collect` runs once every rank's `from` lies on its desk.
  void exchange(const char* name, Call call, const void* from, cudaStream_t stream,
                std::function<void()> collect) const {
    require(own().gpu == current_gpu(), "NCCL: the communicator belongs to another GPU");
    require(call.bytes() <= sizeof(Desk::data), "NCCL: only 16 MiB a rank are emulated");
    enqueue(stream, Origin::here(name), [=, this, user = users, collect = std::move(collect)] {
      own().call = call;
      std::memcpy(own().data, from, call.bytes());
      barrier();
      for (const Desk& desk : desks) {
        require(desk.call == call, "NCCL: the ranks differ in call, type, count or capture");
      }
      collect();
      barrier();
    });
  }
};

namespace {

// `place` is where `from` may lie in `to`.
void require_in_place_or_apart(Region from, Region to, size_t place) {
  require_on_device(to);
  if (from.begin != static_cast<const char*>(to.begin) + place) require_disjoint({to}, {from});
}

}  // namespace

ncclResult_t ncclGetUniqueId(ncclUniqueId* id) {
  static int made = 0;
  *id = {};
  fmt::format_to(id->internal, "/hyperclr-nccl-{}-{}", getpid(), made++);
  close(shm_open(id->internal, O_CREAT | O_TRUNC | O_RDWR, S_IRUSR | S_IWUSR));
  return ncclSuccess;
}

ncclResult_t ncclCommInitRank(ncclComm_t* comm, int ranks, ncclUniqueId id, int rank) {
  forbid_during_capture("ncclCommInitRank");
  const int file = shm_open(id.internal, O_RDWR, 0);
  require(file >= 0, "ncclCommInitRank: the id is not a fresh one from ncclGetUniqueId");
  require(rank >= 0 && rank < ranks, "ncclCommInitRank: the rank is out of range");
  const size_t bytes = ranks * sizeof(Desk);
  require(ftruncate(file, static_cast<off_t>(bytes)) == 0, "ncclCommInitRank: no shared memory");
  void* memory = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
  close(file);
  const ncclComm& made = *(*comm = new ncclComm{{static_cast<Desk*>(memory), size_t(ranks)}, rank});
  made.own().ranks = ranks;
  made.own().gpu = current_gpu();
  made.barrier();
  shm_unlink(id.internal);
  require(std::ranges::count(made.desks, ranks, &Desk::ranks) == ranks,
          "ncclCommInitRank: the ranks differ on their number");
  require(std::ranges::count(made.desks, current_gpu(), &Desk::gpu) == 1,
          "ncclCommInitRank: two ranks have the same GPU");
  return ncclSuccess;
}

ncclResult_t ncclCommDestroy(ncclComm_t comm) {
  synchronise_device("ncclCommDestroy");
  require(comm->users.use_count() == 1, "ncclCommDestroy would wait for a graph to be destroyed");
  comm->barrier();
  munmap(comm->desks.data(), comm->desks.size_bytes());
  delete comm;
  return ncclSuccess;
}

ncclResult_t ncclCommAbort(ncclComm_t /*comm*/) { return ncclSuccess; }

ncclResult_t ncclCommGetAsyncError(ncclComm_t /*comm*/, ncclResult_t* error) {
  *error =
      std::getenv("HYPERCLR_EMULATOR_NETWORK_FAILS") != nullptr ? ncclRemoteError : ncclSuccess;
  return ncclSuccess;
}

ncclResult_t ncclAllReduce(const void* from, void* to, size_t count, ncclDataType_t type,
                           ncclRedOp_t op, ncclComm_t comm, cudaStream_t stream) {
  require(type == ncclFloat32 && op == ncclSum, "ncclAllReduce: only float sums are emulated");
  const Call call{false, is_capturing(stream), type, count};
  require_in_place_or_apart({"ncclAllReduce: the source", from, call.bytes()},
                            {"ncclAllReduce: the destination", to, call.bytes()}, 0);
  comm->exchange("ncclAllReduce", call, from, stream, [=, sums = static_cast<float*>(to)] {
    std::fill_n(sums, count, 0.F);
    for (const Desk& desk : comm->desks) {
      std::transform(sums, sums + count, desk.data, sums, std::plus{});
    }
  });
  return ncclSuccess;
}

ncclResult_t ncclAllGather(const void* from, void* to, size_t count, ncclDataType_t type,
                           ncclComm_t comm, cudaStream_t stream) {
  const Call call{true, is_capturing(stream), type, count};
  const size_t bytes = call.bytes();
  require_in_place_or_apart({"ncclAllGather: the source", from, bytes},
                            {"ncclAllGather: the destination", to, bytes * comm->desks.size()},
                            bytes * comm->rank);
  comm->exchange("ncclAllGather", call, from, stream, [=] {
    for (size_t rank = 0; rank < comm->desks.size(); ++rank) {
      std::memcpy(static_cast<char*>(to) + rank * bytes, comm->desks[rank].data, bytes);
    }
  });
  return ncclSuccess;
}

const char* ncclGetErrorString(ncclResult_t result) {
  return result == ncclSuccess ? "no error" : "remote process exited or there was a network error";
}
