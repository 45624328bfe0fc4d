#include <lehr/ops/ranks/ranks.h>

#include <dlfcn.h>
#include <lehr/ops/cuda/cuda_backend.h>
#include <lehr/ops/home.h>
#include <lehr/ops/ranks/plugins.h>
#include <lehr/ops/tensor_data.h>

#include <cstdlib>

namespace lehr {
namespace {

Ranks joined;
const MpiPlugin* mpi = nullptr;

bool is_switched_off(const char* variable) {
  const char* setting = std::getenv(variable);
  return setting != nullptr && std::string_view(setting) == "0";
}

// As MPICH's mpirun, Open MPI's and srun announce it.
int64_t processes_launched() {
  for (const char* name : {"PMI_SIZE", "OMPI_COMM_WORLD_SIZE", "SLURM_STEP_NUM_TASKS"}) {
    if (const char* value = std::getenv(name)) return std::strtol(value, nullptr, 10);
  }
  return 1;
}

const void* load(const std::string& file, const char* symbol, const char* library) {
  // MPI loads plugins of its own, which need its symbols.
  void* plugin = dlopen(find_plugin(file).c_str(), RTLD_NOW | RTLD_GLOBAL);
  const void* found = plugin == nullptr ? nullptr : dlsym(plugin, symbol);
  if (found == nullptr)
    fail(
        "several ranks need {0} on the library path, and lehr's plugin, which is built where CMake finds "
        "{0}: {1}. With LEHR_RANKS=0, each process works by itself",
        library, dlerror());
  return found;
}

Tensors moved(Tensors tensors, Device device) {
  for (Tensor& tensor : tensors) tensor = tensor.to(device);
  return tensors;
}

const NcclPlugin& nccl() {
  static const NcclPlugin* const kPlugin = [] {
    const auto* plugin = static_cast<const NcclPlugin*>(load("liblehr-nccl.so", "lehr_nccl_plugin", "NCCL"));
    plugin->join(*mpi, joined.rank, joined.count);
    return plugin;
  }();
  return *kPlugin;
}

}  // namespace

const Ranks& ranks() { return joined; }

void join_ranks() {
  const int64_t launched = processes_launched();
  if (launched <= 1 || mpi != nullptr || is_switched_off("LEHR_RANKS")) return;
  mpi = static_cast<const MpiPlugin*>(load("liblehr-mpi.so", "lehr_mpi_plugin", "MPI"));
  const auto [rank, count, place_on_node, sharing_cores] = mpi->join();
  joined = {rank, count, place_on_node, sharing_cores};
  require(count == launched,
          "{} processes were started, but MPI joined {}: use the launcher of the MPI that lehr was built "
          "with, or set LEHR_RANKS=0 for each process to work by itself",
          launched, count);
  set_thread_count(std::max(1, thread_count() / sharing_cores));
}

void leave_ranks(int status) {
  if (mpi != nullptr) mpi->leave(status);
}

Device device_of_rank(const std::string& name) {
  return parse_device(name == "cuda" ? fmt::format("cuda:{}", joined.place_on_node) : name);
}

Tensors sum_over_ranks(const Tensors& terms) {
  if (joined.count == 1 || terms.empty()) return terms;
  const Device device = terms[0].device();
  if (device == Device::cuda && is_switched_off("LEHR_NCCL"))
    return moved(sum_over_ranks(moved(terms, Device::cpu)), device);
  Tensors sums;
  std::vector<Bucket> buckets;
  for (const Tensor& term : terms) {
    require(term.dtype() == DType::f32 && term.device() == device,
            "sum_over_ranks: expected f32 on {} but got {}", device, term.spec());
    sums.push_back(allocate_tensor(term.spec()));
    buckets.push_back({static_cast<float*>(memory_of(term)), static_cast<float*>(memory_of(sums.back())),
                       static_cast<size_t>(term.size())});
  }
  if (device == Device::cuda) {
    cuda::with_stream([&](void* stream) { nccl().sum(buckets, stream); });
  } else {
    mpi->sum(buckets);
  }
  return sums;
}

bool ranks_agree(std::string_view text) {
  const auto own = static_cast<int64_t>(std::hash<std::string_view>()(text) >> 1);
  return max_over_ranks(own) == -max_over_ranks(-own);
}

int64_t max_over_ranks(int64_t value) { return joined.count == 1 ? value : mpi->max(value); }

}  // namespace lehr
