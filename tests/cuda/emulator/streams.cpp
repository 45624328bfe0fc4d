// The device, its streams, events and graphs.

#include <cuda/emulator/emulator.h>

#include <cstring>
#include <deque>
#include <utility>
#include <vector>

lehr::testing::Emulator lehr_emulator;

struct CUstream_st {
  void run_until(size_t position) {
    while (finished < position) {
      const std::function<void()> work = std::move(pending.front());
      pending.pop_front();
      ++finished;
      work();
    }
  }
  size_t end() const { return finished + pending.size(); }

  std::deque<std::function<void()>> pending;
  size_t finished = 0;
};

struct CUevent_st {
  void reach() const {
    if (stream != nullptr) stream->run_until(position);
  }

  cudaStream_t stream = nullptr;
  size_t position = 0;
};

struct CUgraph_st {
  cudaStream_t stream;
  std::vector<std::function<void()>> work;
};

struct CUgraphExec_st {
  std::shared_ptr<const CUgraph_st> graph;
};

namespace {

cudaGraph_t capturing = nullptr;

}  // namespace

namespace lehr::testing {

void enqueue(cudaStream_t stream, std::function<void()> work) {
  require(stream != nullptr, "emulator: work on the default stream");
  if (capturing == nullptr) return stream->pending.push_back(std::move(work));
  require(stream == capturing->stream, "emulator: work on another stream would be left out of the graph");
  capturing->work.push_back(std::move(work));
}

void enqueue_compute(cudaStream_t stream, std::function<void()> work) {
  if (!lehr_emulator.dry_run) enqueue(stream, std::move(work));
}

void refuse_while_capturing(const char* what) {
  require(capturing == nullptr, "emulator: {} while a graph is captured", what);
}

}  // namespace lehr::testing

using namespace lehr::testing;

const char* cudaGetErrorString(cudaError_t /*status*/) { return "an emulated failure"; }
cudaError_t cudaGetLastError() { return cudaSuccess; }
cudaError_t cudaSetDevice(int device) { return device == 0 ? cudaSuccess : cudaErrorInvalidDevice; }

cudaError_t cudaDriverGetVersion(int* version) {
  *version = CUDART_VERSION;
  return cudaSuccess;
}

cudaError_t cudaGetDeviceCount(int* count) {
  *count = 1;
  return cudaSuccess;
}

cudaError_t cudaGetDeviceProperties(cudaDeviceProp* properties, int /*device*/) {
  *properties = {};
  std::strcpy(properties->name, "an emulated GPU");
  properties->major = 9;
  properties->memoryPoolsSupported = 1;
  return cudaSuccess;
}

cudaError_t cudaStreamCreateWithFlags(cudaStream_t* stream, unsigned /*flags*/) {
  *stream = new CUstream_st;
  return cudaSuccess;
}

cudaError_t cudaStreamDestroy(cudaStream_t stream) {
  delete stream;
  return cudaSuccess;
}

cudaError_t cudaStreamSynchronize(cudaStream_t stream) {
  refuse_while_capturing("a wait");
  ++lehr_emulator.waits;
  stream->run_until(stream->end());
  check_guards();
  return cudaSuccess;
}

cudaError_t cudaStreamWaitEvent(cudaStream_t stream, cudaEvent_t event, unsigned /*flags*/) {
  enqueue(stream, [as_recorded = *event] { as_recorded.reach(); });
  return cudaSuccess;
}

cudaError_t cudaEventCreateWithFlags(cudaEvent_t* event, unsigned /*flags*/) {
  *event = new CUevent_st;
  return cudaSuccess;
}

cudaError_t cudaEventDestroy(cudaEvent_t event) {
  delete event;
  return cudaSuccess;
}

cudaError_t cudaEventRecord(cudaEvent_t event, cudaStream_t stream) {
  *event = {stream, stream->end()};
  return cudaSuccess;
}

cudaError_t cudaEventSynchronize(cudaEvent_t event) {
  refuse_while_capturing("a wait");
  event->reach();
  return cudaSuccess;
}

cudaError_t cudaStreamBeginCapture(cudaStream_t stream, cudaStreamCaptureMode /*mode*/) {
  refuse_while_capturing("another capture");
  capturing = new CUgraph_st{stream};
  return cudaSuccess;
}

cudaError_t cudaStreamEndCapture(cudaStream_t stream, cudaGraph_t* graph) {
  if (capturing == nullptr || capturing->stream != stream) return cudaErrorStreamCaptureUnmatched;
  ++lehr_emulator.graphs_captured;
  *graph = std::exchange(capturing, nullptr);
  return cudaSuccess;
}

cudaError_t cudaGraphDestroy(cudaGraph_t graph) {
  delete graph;
  return cudaSuccess;
}

cudaError_t cudaGraphInstantiate(cudaGraphExec_t* executable, cudaGraph_t graph,
                                 unsigned long long /*flags*/) {
  *executable = new CUgraphExec_st{std::make_shared<CUgraph_st>(*graph)};
  return cudaSuccess;
}

cudaError_t cudaGraphExecDestroy(cudaGraphExec_t executable) {
  delete executable;
  return cudaSuccess;
}

cudaError_t cudaGraphLaunch(cudaGraphExec_t executable, cudaStream_t stream) {
  ++lehr_emulator.graphs_launched;
  enqueue(stream, [graph = executable->graph] {
    for (const auto& work : graph->work) work();
  });
  return cudaSuccess;
}
