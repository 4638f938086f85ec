#include "backends/compiler/cuda_generator.h"

namespace conformance::compiler {

Options on_device(Options options, std::shared_ptr<cuda::Device> device, cuda::Options settings) {
  options.avoid_doubles = true;
  options.code_generator = [device = std::move(device), settings = std::move(settings)](
                               const Graph& graph, const Options& chosen, const Printer& print) {
    cuda::Options all = settings;
    all.schedule = {
        .fuse = chosen.cpu.fuse, .vectorize = chosen.cpu.vectorize, .reuse = chosen.cpu.reuse};
    all.verify = chosen.verify;
    all.emit = chosen.emit;
    all.print = print;
    return cuda::compile(graph, all, device);
  };
  return options;
}

}  // namespace conformance::compiler
