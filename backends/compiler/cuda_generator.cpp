#include "backends/compiler/cuda_generator.h"

namespace conformance::compiler {

CodeGenerator generator_for(std::shared_ptr<cuda::Device> device, cuda::Options settings) {
  return [device = std::move(device), settings = std::move(settings)](
             const Graph& graph, const Options& options, const Printer& print) {
    cuda::Options all = settings;
    all.schedule = {
        .fuse = options.cpu.fuse, .vectorize = options.cpu.vectorize, .reuse = options.cpu.reuse};
    all.verify = options.verify;
    all.emit = options.emit;
    all.print = print;
    return cuda::compile(graph, all, device);
  };
}

}  // namespace conformance::compiler
