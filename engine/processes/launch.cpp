#include "engine/processes/launch.h"

#include <dlfcn.h>
#include <fmt/core.h>
#include <sched.h>
#include <unistd.h>

#include <array>
#include <charconv>
#include <cstdlib>

#include "engine/processes/mpi_module.h"
#include "kernels/cpu/thread_pool.h"
#include "kernels/device.h"

namespace hyperclr {
namespace {

bool is_set(const char* variable) { return std::getenv(variable) != nullptr; }

int number_in(const char* variable) {
  const char* value = std::getenv(variable);
  const std::string_view text = value != nullptr ? value : "";
  int number = 0;
  std::from_chars(text.begin(), text.end(), number);
  return number;
}

// Empty if the process has gone.
cpu_set_t cores_of(pid_t id) {
  cpu_set_t cores{};
  sched_getaffinity(id, sizeof(cores), &cores);
  return cores;
}

std::unique_ptr<Transport> open_mpi(int count) {
  // It stays loaded, and MPI's own plug-ins look for its symbols.
  void* module = dlopen("libhyperclr_mpi.so", RTLD_NOW | RTLD_GLOBAL);
  if (module == nullptr) {
    throw std::runtime_error(fmt::format(
        "{} processes were started, but MPI support does not load ({}); install the package "
        "hyperclr-mpi, build with libopenmpi-dev, or start one process",
        count, dlerror()));
  }
  const auto open =
      reinterpret_cast<decltype(&hyperclr_open_mpi)>(dlsym(module, "hyperclr_open_mpi"));
  if (open == nullptr) throw std::runtime_error(dlerror());
  return std::unique_ptr<Transport>(open());
}

// Processes divide the cores that they have in common, and a container's quota.
void share_cores(Processes& processes) {
  struct Seat {
    int machine;
    cpu_set_t cores;
  };
  const Seat mine{processes.place().machine, cores_of(0)};
  const auto sharers = std::ranges::count_if(processes.gather<Seat>({mine}), [&](Seat other) {
    CPU_AND(&other.cores, &other.cores, &mine.cores);
    return other.machine == mine.machine && CPU_COUNT(&other.cores) > 0;
  });
  if (is_set("OMP_NUM_THREADS")) return;
  const bool under_quota = permitted_cores() < CPU_COUNT(&mine.cores);
  const int parts = under_quota ? processes.place().local_size : static_cast<int>(sharers);
  cpu::limit_cores(std::max(1, permitted_cores() / std::max(1, parts)));
}

}  // namespace

// Open MPI's mpirun, MPICH's and Intel's, and then srun, inside which either may run.
Launch launch_of_process() {
  if (number_in("HYPERCLR_ALONE") != 0) return {};
  for (const auto& [process, size] :
       {std::pair{"OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE"},
        std::pair{"PMI_RANK", "PMI_SIZE"}, std::pair{"SLURM_PROCID", "SLURM_STEP_NUM_TASKS"}}) {
    if (number_in(size) > 0) return {number_in(process), number_in(size)};
  }
  return {};
}

void undo_default_binding() {
  constexpr std::array kDirectives{
      "OMPI_MCA_hwloc_base_binding_policy",    "OMPI_MCA_hwloc_base_cpu_list",
      "OMPI_MCA_hwloc_base_cpu_set",           "OMPI_MCA_orte_rankfile",
      "OMPI_MCA_rmaps_base_cpus_per_rank",     "OMPI_MCA_rmaps_base_mapping_policy",
      "PRTE_MCA_hwloc_default_binding_policy", "PRTE_MCA_hwloc_default_cpu_list",
      "PRTE_MCA_rmaps_default_mapping_policy"};
  constexpr int kThreadsOfCore = 2;
  // Open MPI 4 says that it has bound a process. Open MPI 5 says only that it has started it.
  const bool may_be_bound = is_set("OMPI_MCA_orte_bound_at_launch") || is_set("PRTE_LAUNCHED");
  if (!may_be_bound || std::ranges::any_of(kDirectives, is_set)) return;
  const cpu_set_t own = cores_of(0);
  const cpu_set_t launchers = cores_of(getppid());
  if (CPU_COUNT(&own) <= kThreadsOfCore) sched_setaffinity(0, sizeof(launchers), &launchers);
}

Processes start_processes() {
  const int count = launch_of_process().size;
  if (count == 1) return {};
  Processes processes(open_mpi(count));
  if (processes.size() != count) {
    throw std::runtime_error(fmt::format(
        "{} processes were started, but MPI has joined {}; use the mpirun of the MPI that this "
        "program was built with, or srun --mpi=pmix",
        count, processes.size()));
  }
  share_cores(processes);
  return processes;
}

}  // namespace hyperclr
