#include "backends/compiler/cuda/device.h"

#include "backends/compiler/errors.h"
#include "program/error.h"

namespace conformance::compiler::cuda {

void check_toolchain(Device& device) {
  try {
    device.load({"extern \"C\" __global__ void kernel(int* place) { *place = 1; }\n", {"kernel"}});
  } catch (const TargetFailure& error) {
    throw EnvironmentError("a trivial kernel fails: " + error.failure.message + "\n" +
                           error.failure.trace);
  }
}

}  // namespace conformance::compiler::cuda
