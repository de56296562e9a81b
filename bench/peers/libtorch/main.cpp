// The LibTorch peer. It answers the requests that bench/compare/workers.py describes.
#include <ATen/Parallel.h>
#include <dlfcn.h>
#include <torch/cuda.h>

#include <chrono>
#include <iostream>

#include "bench/peers/libtorch/graphs.h"
#include "bench/peers/libtorch/ranker.h"
#include "bench/peers/libtorch/trainer.h"

namespace peer {
namespace {

class Contender {
 public:
  explicit Contender(const Setup& setup) : setup_(setup), trainer_(setup) {}

  std::vector<double> serve(const std::string& request, int count) {
    if (request == "step") {
      return {mean_seconds(count, [&] { trainer_.run_period(); }) / setup_.number("period")};
    }
    if (request == "training") {
      write_arrays(setup_.folder / "actual.training", trainer_.first_period());
      return {};
    }
    const c10::InferenceMode inference;
    Arrays answers;
    double seconds = 0;
    if (request == "rank") {
      if (!ranker_) ranker_.emplace(setup_);
      seconds = mean_seconds(count, [&] { answers["ranks"] = ranker_->ranks(); });
    } else {
      TORCH_CHECK(request == "graphs", "unknown request: ", request);
      const Arrays log = setup_.read("log");
      seconds = mean_seconds(count, [&] { answers = build_graphs(setup_, log); });
    }
    if (std::filesystem::exists(setup_.folder / ("expected." + request))) {
      write_arrays(setup_.folder / ("actual." + request), answers);
    }
    return {seconds};
  }

 private:
  double mean_seconds(int count, const std::function<void()>& work) const {
    const auto now = [&] {
      if (setup_.device.is_cuda()) torch::cuda::synchronize();
      return std::chrono::steady_clock::now();
    };
    const auto start = now();
    for (int i = 0; i < count; ++i) work();
    return std::chrono::duration<double>(now() - start).count() / count;
  }

  const Setup& setup_;
  Trainer trainer_;
  std::optional<Ranker> ranker_;
};

// Every use of a CSR tensor would otherwise start with a notice.
struct QuietAboutBeta : c10::WarningHandler {
  void process(const c10::Warning& warning) override {
    if (warning.msg().find("in beta state") == std::string::npos) WarningHandler::process(warning);
  }
};

void serve(const std::vector<std::string>& arguments) {
  TORCH_CHECK(arguments.size() == 5,
              "usage: libtorch_peer FOLDER cpu|cuda cpu|gpu fp32|bf16 THREADS");
  const at::Device device(arguments[1]);
  const bool narrow = arguments[3] == "bf16";
  // Loaded only when needed, so that it adds nothing to the memory measured on a CPU.
  if (device.is_cuda()) TORCH_CHECK(dlopen("libtorch_cuda.so", RTLD_NOW | RTLD_GLOBAL), dlerror());
  at::globalContext().setAllowTF32CuBLAS(narrow && device.is_cuda());
  QuietAboutBeta warnings;
  const c10::WarningUtils::WarningHandlerGuard guard(&warnings);
  at::globalContext().setFlushDenormal(true);
  at::set_num_threads(std::stoi(arguments[4]));
  const Setup setup{arguments[0], device, arguments[2] == "gpu" ? Form::gpu : Form::cpu,
                    narrow ? at::kBFloat16 : at::kFloat};
  std::cout << '\n' << std::flush;

  std::optional<Contender> contender;
  std::string request;
  for (int count = 0; std::cin >> request >> count;) {
    if (!contender) contender.emplace(setup);
    for (const double number : contender->serve(request, count)) std::cout << number << ' ';
    std::cout << '\n' << std::flush;
  }
}

}  // namespace
}  // namespace peer

int main(int argc, char** argv) {
  try {
    peer::serve({argv + 1, argv + argc});
  } catch (const std::exception& error) {
    std::cerr << "libtorch_peer: " << error.what() << '\n';
    return 1;
  }
}
