#include "tests/emulator/stream.h"

#include <fmt/format.h>

#include <algorithm>
#include <memory>
#include <numeric>
#include <utility>
#include <vector>

#include "tests/emulator/block.h"
#include "tests/emulator/memory.h"

namespace hyperclr::emulator {

struct Work {
  Origin origin;
  std::function<void()> run;
};

using Queue = std::vector<std::shared_ptr<const Work>>;

}  // namespace hyperclr::emulator

using namespace hyperclr::emulator;

struct CUgraphNode_st {
  std::shared_ptr<const Work> work;
  std::vector<cudaGraphNode_t> after;
  size_t number;  // in its graph
};

struct CUgraph_st {
  std::vector<std::shared_ptr<CUgraphNode_st>> nodes;
  std::vector<cudaGraphNode_t> ends;  // that the next captured work waits for
};

struct CUgraphExec_st : CUgraph_st {};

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

// The nodes in any order, each as early as its edges allow. So a node often runs before all that it
// does not wait for, which is what exposes a missing edge.
Queue in_shuffled_order(const CUgraph_st& graph) {
  Queue queue;
  std::vector<bool> queued(graph.nodes.size());
  const auto add = [&](const auto& self, const CUgraphNode_st& node) -> void {
    if (queued[node.number]) return;
    queued[node.number] = true;
    std::vector<int> earlier;
    earlier.reserve(node.after.size());
    for (const CUgraphNode_st* other : node.after)
      earlier.push_back(static_cast<int>(other->number));
    scramble(earlier);
    for (const int other : earlier) self(self, *graph.nodes[other]);
    queue.push_back(node.work);
  };
  std::vector<int> order(graph.nodes.size());
  std::iota(order.begin(), order.end(), 0);
  scramble(order);
  for (const int number : order) add(add, *graph.nodes[number]);
  return queue;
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
  require(stream != nullptr || captured_here == nullptr,
          "work on the default stream during capture would be left out of the graph");
  const auto work = std::make_shared<Work>(Work{std::move(origin), std::move(run)});
  if (!is_capturing(stream)) return pending(stream).push_back(work);
  auto& [nodes, ends] = *stream->capture;
  nodes.push_back(std::make_shared<CUgraphNode_st>(CUgraphNode_st{work, ends, nodes.size()}));
  ends = {nodes.back().get()};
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

// Work never ends between two calls, so each question lets the oldest piece of it run.
cudaError_t cudaStreamQuery(cudaStream_t stream) {
  const auto lock = lock_device();
  forbid_during_capture("cudaStreamQuery");
  Queue& queue = pending(stream);
  if (queue.empty()) return cudaSuccess;
  Queue oldest{queue.front()};
  queue.erase(queue.begin());
  drain(oldest);
  return cudaErrorNotReady;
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

cudaError_t cudaStreamGetCaptureInfo(cudaStream_t stream, cudaStreamCaptureStatus* status,
                                     unsigned long long* /*id*/, cudaGraph_t* graph,
                                     const cudaGraphNode_t** dependencies,
                                     const cudaGraphEdgeData** /*edge_data*/, size_t* count) {
  *status = is_capturing(stream) ? cudaStreamCaptureStatusActive : cudaStreamCaptureStatusNone;
  if (*status == cudaStreamCaptureStatusNone) return cudaSuccess;
  *graph = stream->capture.get();
  *dependencies = stream->capture->ends.data();
  *count = stream->capture->ends.size();
  return cudaSuccess;
}

cudaError_t cudaStreamUpdateCaptureDependencies(cudaStream_t stream, cudaGraphNode_t* dependencies,
                                                const cudaGraphEdgeData* edge_data, size_t count,
                                                unsigned flags) {
  require(is_capturing(stream), "cudaStreamUpdateCaptureDependencies outside a capture");
  require(edge_data == nullptr && flags == cudaStreamSetCaptureDependencies,
          "cudaStreamUpdateCaptureDependencies: only setting plain edges is emulated");
  auto& [nodes, ends] = *stream->capture;
  ends.assign(dependencies, dependencies + count);
  for (const CUgraphNode_st* node : ends) {
    require(node->number < nodes.size() && nodes[node->number].get() == node &&
                std::ranges::count(ends, node) == 1,
            "cudaStreamUpdateCaptureDependencies: a node is repeated, or of another graph");
  }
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
  *executable = new CUgraphExec_st{*graph};
  return cudaSuccess;
}

cudaError_t cudaGraphLaunch(cudaGraphExec_t executable, cudaStream_t stream) {
  const auto lock = lock_device();
  require(executable != nullptr, "cudaGraphLaunch: no graph");
  require(!is_capturing(stream), "cudaGraphLaunch during capture");
  std::ranges::copy(in_shuffled_order(*executable), std::back_inserter(pending(stream)));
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
