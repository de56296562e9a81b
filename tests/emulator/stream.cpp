#include "tests/emulator/stream.h"

#include <fmt/format.h>

#include <algorithm>
#include <memory>
#include <utility>
#include <vector>

#include "tests/emulator/memory.h"

namespace hyperclr::emulator {

struct Work {
  Origin origin;
  std::function<void()> run;
};

using Queue = std::vector<std::shared_ptr<const Work>>;

}  // namespace hyperclr::emulator

using namespace hyperclr::emulator;

struct CUgraph_st {
  Queue nodes;
};

struct CUgraphExec_st {
  Queue nodes;
};

struct CUstream_st {
  bool blocking = true;
  Queue pending;
  std::unique_ptr<CUgraph_st> capture;
};

namespace hyperclr::emulator {
namespace {

CUstream_st default_stream;
std::vector<std::unique_ptr<CUstream_st>> streams;
thread_local cudaStream_t captured_here = nullptr;

CUstream_st& resolve(cudaStream_t stream) {
  if (stream == nullptr) return default_stream;
  require(std::ranges::any_of(streams, [=](const auto& live) { return live.get() == stream; }),
          "the stream was destroyed or never created");
  return *stream;
}

// Blocking streams keep in order with the default stream by sharing its queue.
Queue& pending(cudaStream_t stream) {
  return resolve(stream).blocking ? default_stream.pending : stream->pending;
}

Queue& destination(cudaStream_t stream) {
  require(stream != nullptr || captured_here == nullptr,
          "work on the default stream during capture would be left out of the graph");
  return is_capturing(stream) ? stream->capture->nodes : pending(stream);
}

void drain(Queue& queue) {
  if (queue.empty()) return;
  const DeviceAccess access;
  for (const auto& work : std::exchange(queue, {})) {
    const Blame blame(work->origin);
    work->run();
    access.check_canaries();
  }
}

}  // namespace

void enqueue(cudaStream_t stream, Origin origin, std::function<void()> run) {
  const auto lock = lock_device();
  destination(stream).push_back(std::make_shared<Work>(Work{std::move(origin), std::move(run)}));
}

bool is_capturing(cudaStream_t stream) {
  const auto lock = lock_device();
  return resolve(stream).capture != nullptr;
}

void forbid_during_capture(const char* call) {
  if (captured_here != nullptr) fault(fmt::format("{} during capture", call));
}

void require_idle(const char* message) {
  const auto lock = lock_device();
  for (const auto& stream : streams) require(stream->pending.empty(), message);
  require(default_stream.pending.empty(), message);
}

void synchronise_device(const char* call) {
  forbid_during_capture(call);
  const auto lock = lock_device();
  for (const auto& stream : streams) drain(stream->pending);
  drain(default_stream.pending);
}

}  // namespace hyperclr::emulator

cudaError_t cudaStreamCreateWithFlags(cudaStream_t* stream, unsigned flags) {
  require(flags <= cudaStreamNonBlocking, "cudaStreamCreateWithFlags: unknown flags");
  const auto lock = lock_device();
  *stream = streams.emplace_back(std::make_unique<CUstream_st>()).get();
  (*stream)->blocking = flags == cudaStreamDefault;
  return cudaSuccess;
}

cudaError_t cudaStreamDestroy(cudaStream_t stream) {
  const auto lock = lock_device();
  require(stream != nullptr, "cudaStreamDestroy: the default stream cannot be destroyed");
  require(!is_capturing(stream), "cudaStreamDestroy during capture");
  drain(pending(stream));
  std::erase_if(streams, [=](const auto& live) { return live.get() == stream; });
  return cudaSuccess;
}

cudaError_t cudaStreamSynchronize(cudaStream_t stream) {
  const auto lock = lock_device();
  forbid_during_capture("cudaStreamSynchronize");
  require(!is_capturing(stream), "cudaStreamSynchronize during another thread's capture");
  drain(pending(stream));
  return cudaSuccess;
}

cudaError_t cudaStreamBeginCapture(cudaStream_t stream, cudaStreamCaptureMode /*mode*/) {
  const auto lock = lock_device();
  forbid_during_capture("cudaStreamBeginCapture");
  require(stream != nullptr, "the default stream cannot be captured");
  require(!is_capturing(stream), "cudaStreamBeginCapture during another thread's capture");
  stream->capture = std::make_unique<CUgraph_st>();
  captured_here = stream;
  return cudaSuccess;
}

cudaError_t cudaStreamEndCapture(cudaStream_t stream, cudaGraph_t* graph) {
  const auto lock = lock_device();
  require(stream != nullptr && stream == captured_here,
          "cudaStreamEndCapture: this thread is not capturing the stream");
  *graph = stream->capture.release();
  captured_here = nullptr;
  return cudaSuccess;
}

cudaError_t cudaGraphGetNodes(cudaGraph_t graph, cudaGraphNode_t* nodes, size_t* count) {
  require(graph != nullptr && nodes == nullptr, "cudaGraphGetNodes: only counting is emulated");
  *count = graph->nodes.size();
  return cudaSuccess;
}

cudaError_t cudaGraphInstantiateWithFlags(cudaGraphExec_t* executable, cudaGraph_t graph,
                                          unsigned long long flags) {
  require(graph != nullptr && flags == 0, "cudaGraphInstantiateWithFlags: no graph, or flags");
  *executable = new CUgraphExec_st{graph->nodes};
  return cudaSuccess;
}

cudaError_t cudaGraphLaunch(cudaGraphExec_t executable, cudaStream_t stream) {
  const auto lock = lock_device();
  require(executable != nullptr, "cudaGraphLaunch: no graph");
  require(!is_capturing(stream), "cudaGraphLaunch during capture");
  std::ranges::copy(executable->nodes, std::back_inserter(destination(stream)));
  return cudaSuccess;
}

cudaError_t cudaGraphDestroy(cudaGraph_t graph) {
  require(graph != nullptr, "cudaGraphDestroy: no graph");
  delete graph;
  return cudaSuccess;
}

cudaError_t cudaGraphExecDestroy(cudaGraphExec_t executable) {
  require(executable != nullptr, "cudaGraphExecDestroy: no graph");
  delete executable;
  return cudaSuccess;
}
