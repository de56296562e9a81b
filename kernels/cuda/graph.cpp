#include "kernels/cuda/graph.h"

#include <algorithm>

namespace hyperclr::cuda {
namespace {

using Handles = std::vector<cudaGraphNode_t>;

// What a stream has captured so far.
struct Captured {
  Handles ends;  // that its next work would wait for
  int32_t nodes = 0;
};

Captured captured_by(cudaStream_t stream) {
  cudaStreamCaptureStatus status{};
  cudaGraph_t graph = nullptr;
  const cudaGraphNode_t* ends = nullptr;
  size_t count = 0;
#if CUDART_VERSION >= 13000
  check(cudaStreamGetCaptureInfo(stream, &status, nullptr, &graph, &ends, nullptr, &count),
        "read a capture");
#else
  check(cudaStreamGetCaptureInfo(stream, &status, nullptr, &graph, &ends, &count),
        "read a capture");
#endif
  if (status != cudaStreamCaptureStatusActive) throw std::runtime_error("CUDA gave up a capture");
  Captured captured{.ends = {ends, ends + count}};
  check(cudaGraphGetNodes(graph, nullptr, &count), "count a graph's nodes");
  captured.nodes = static_cast<int32_t>(count);
  return captured;
}

// The stream's next work waits for these nodes alone. So one stream can capture any graph, and the
// libraries need no other.
void continue_from(Handles nodes, cudaStream_t stream) {
  std::ranges::sort(nodes);
  nodes.erase(std::unique(nodes.begin(), nodes.end()), nodes.end());
#if CUDART_VERSION >= 13000
  check(cudaStreamUpdateCaptureDependencies(stream, nodes.data(), nullptr, nodes.size(),
                                            cudaStreamSetCaptureDependencies),
        "branch a graph");
#else
  check(cudaStreamUpdateCaptureDependencies(stream, nodes.data(), nodes.size(),
                                            cudaStreamSetCaptureDependencies),
        "branch a graph");
#endif
}

void enqueue(const Node& node, std::span<const Launch> launches, CudaDevice& device) {
  if (node.launches.size() == 1) return launches[node.launches.front()].enqueue();
  Chain chain;
  for (const size_t launch : node.launches) {
    if (const auto& link = launches[launch].link) chain.links[chain.size++] = *link;
  }
  enqueue(chain, device);
}

// A call to a library may make several of the graph's nodes, which count as one after another.
GraphShape enqueue_all(std::span<const Launch> launches, CudaDevice& device) {
  GraphShape shape;
  std::vector<Handles> ends;
  std::vector<int32_t> paths;
  for (const Node& node : schedule(launches)) {
    Handles before;
    int32_t path = 0;
    for (const size_t earlier : node.after) {
      before.insert(before.end(), ends[earlier].begin(), ends[earlier].end());
      path = std::max(path, paths[earlier]);
    }
    continue_from(before, device.stream());
    enqueue(node, launches, device);
    const Captured now = captured_by(device.stream());
    ends.push_back(now.ends);
    paths.push_back(path + now.nodes - shape.nodes);
    shape = {.nodes = now.nodes, .longest_path = std::max(shape.longest_path, paths.back())};
  }
  return shape;
}

}  // namespace

Replay capture_graph(std::span<const Launch> launches, CudaDevice& device) {
  cudaStream_t stream = device.stream();
  cudaGraph_t recorded = nullptr;
  GraphShape shape;
  check(cudaStreamBeginCapture(stream, cudaStreamCaptureModeThreadLocal), "begin a capture");
  try {
    shape = enqueue_all(launches, device);
  } catch (...) {
    if (cudaStreamEndCapture(stream, &recorded) == cudaSuccess) cudaGraphDestroy(recorded);
    cudaGetLastError();  // or CUB would report a spoilt capture as its own failure
    throw;
  }
  check(cudaStreamEndCapture(stream, &recorded), "capture a graph");
  const auto graph = owned(recorded, cudaGraphDestroy);
  cudaGraphExec_t executable = nullptr;
  check(cudaGraphInstantiateWithFlags(&executable, graph.get(), 0), "instantiate a graph");
  return {[replay = owned(executable, cudaGraphExecDestroy), stream] {
            check(cudaGraphLaunch(replay.get(), stream), "replay a graph");
          },
          shape};
}

}  // namespace hyperclr::cuda
