// What the stand-in refuses. Its results are checked by the ranks' tests.
#include <nccl.h>
#include <unistd.h>

#include "tests/emulator/tests/fixture.h"

namespace hyperclr::emulator {
namespace {

class NcclTest : public DeviceTest {
 protected:
  // A second rank is a child process, which a fault ends too.
  void join(int ranks, bool share_gpu = false) {
    setenv("HYPERCLR_EMULATOR_GPUS", "2", 1);
    ncclUniqueId id;
    ncclGetUniqueId(&id);
    rank = ranks == 2 && fork() == 0 ? 1 : 0;
    cudaSetDevice(share_gpu ? 0 : rank);
    ncclCommInitRank(&comm, ranks, id, rank);
  }

  void sum(float* from, float* to, size_t count) {
    ncclAllReduce(from, to, count, ncclFloat32, ncclSum, comm, stream);
  }

  ncclComm_t comm = nullptr;
  int rank = 0;
};

TEST_F(NcclTest, RefusesBadBuffers) {
  float* x = allocate(8);
  float on_host[4] = {};
  EXPECT_DEATH((join(1), sum(on_host, x, 4)), "the source");
  EXPECT_DEATH((join(1), sum(x, x, 9)), "the destination");
  EXPECT_DEATH((join(1), sum(x, x + 2, 4)), "overlap");
  EXPECT_DEATH((join(1), ncclAllGather(x + 1, x, 4, ncclFloat32, comm, stream)), "overlap");
}

TEST_F(NcclTest, RefusesRanksThatDiffer) {
  float* x = allocate(8);
  EXPECT_DEATH(join(2, /*share_gpu=*/true), "the same GPU");
  EXPECT_DEATH((join(2), sum(x, x, 4 + rank), cudaStreamSynchronize(stream)), "the ranks differ");
  const auto only_one_captures = [&] {
    join(2);
    rank == 0 ? capture([&] { sum(x, x, 4); }, 1) : sum(x, x, 4);
    cudaStreamSynchronize(stream);
  };
  EXPECT_DEATH(only_one_captures(), "the ranks differ");
}

TEST_F(NcclTest, RefusesToEndBeforeItsGraphs) {
  float* x = allocate(8);
  const auto destroy_early = [&] {
    join(1);
    cudaGraph_t graph = nullptr;
    cudaStreamBeginCapture(stream, cudaStreamCaptureModeThreadLocal);
    sum(x, x, 4);
    cudaStreamEndCapture(stream, &graph);
    ncclCommDestroy(comm);
  };
  EXPECT_DEATH(destroy_early(), "would wait for a graph");
}

}  // namespace
}  // namespace hyperclr::emulator
