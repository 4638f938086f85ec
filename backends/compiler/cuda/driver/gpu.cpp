#include <algorithm>
#include <array>
#include <bit>
#include <list>
#include <optional>
#include <utility>

#include <cuda.h>
#include <fmt/format.h>

#include "backends/compiler/cuda/device.h"
#include "backends/compiler/cuda/driver/cublas.h"
#include "backends/compiler/cuda/driver/cufft.h"
#include "backends/compiler/cuda/driver/nvrtc.h"
#include "backends/compiler/cuda/shared_library.h"
#include "backends/compiler/errors.h"
#include "program/error.h"

namespace conformance::compiler::cuda {
namespace {

constexpr std::size_t cached_modules = 256;

struct Driver {
  SharedLibrary library{"the NVIDIA driver", {"libcuda.so.1"}};
  CONFORMANCE_IMPORT(cuInit);
  CONFORMANCE_IMPORT(cuGetErrorName);
  CONFORMANCE_IMPORT(cuDriverGetVersion);
  CONFORMANCE_IMPORT(cuDeviceGet);
  CONFORMANCE_IMPORT(cuDeviceGetName);
  CONFORMANCE_IMPORT(cuDeviceGetAttribute);
  CONFORMANCE_IMPORT(cuDevicePrimaryCtxRetain);
  CONFORMANCE_IMPORT(cuCtxSetCurrent);
  CONFORMANCE_IMPORT(cuStreamCreate);
  CONFORMANCE_IMPORT(cuStreamSynchronize);
  CONFORMANCE_IMPORT(cuStreamIsCapturing);
  CONFORMANCE_IMPORT(cuModuleLoadData);
  CONFORMANCE_IMPORT(cuModuleUnload);
  CONFORMANCE_IMPORT(cuModuleGetFunction);
  CONFORMANCE_IMPORT(cuOccupancyMaxActiveBlocksPerMultiprocessor);
  CONFORMANCE_IMPORT(cuLaunchKernel);
  CONFORMANCE_IMPORT(cuMemAlloc);
  CONFORMANCE_IMPORT(cuMemFree);
  CONFORMANCE_IMPORT(cuMemcpyHtoDAsync);
  CONFORMANCE_IMPORT(cuMemcpyDtoHAsync);
  CONFORMANCE_IMPORT(cuMemcpyDtoDAsync);

  std::string name_of(CUresult result) const {
    const char* name = nullptr;
    return cuGetErrorName(result, &name) == CUDA_SUCCESS ? name : "an unknown error";
  }

  /// After a fault a context answers every call with it, so the process is of no further use.
  void check(CUresult result) const {
    if (result != CUDA_SUCCESS)
      throw TargetFailure{{"DeviceFault", name_of(result)}, /*is_lasting=*/true};
  }
};

const Driver& driver() {
  static const Driver* const loaded = new Driver;
  return *loaded;
}

class GpuModule final : public Module {
 public:
  GpuModule(const Source& source, const std::string& architecture, CUstream stream, int processors)
      : stream_(stream), processors_(processors) {
    driver().check(
        driver().cuModuleLoadData(&module_, compile_to_cubin(source.text, architecture).data()));
    for (const std::string& name : source.kernels) {
      driver().check(driver().cuModuleGetFunction(&functions_[name], module_, name.c_str()));
    }
  }
  GpuModule(const GpuModule&) = delete;
  ~GpuModule() override {
    driver().cuStreamSynchronize(stream_);
    driver().cuModuleUnload(module_);
  }

  void launch(const Launch& launch) override {
    std::vector<void*> arguments;
    for (const std::int64_t& argument : launch.arguments)
      arguments.push_back(const_cast<std::int64_t*>(&argument));
    driver().check(driver().cuLaunchKernel(functions_.at(launch.kernel), launch.blocks,
                                           launch.splits, 1, launch.threads, 1, 1, 0, stream_,
                                           arguments.data(), nullptr));
  }

  std::int64_t capacity(const std::string& kernel, int threads) const override {
    int blocks = 0;
    driver().check(driver().cuOccupancyMaxActiveBlocksPerMultiprocessor(
        &blocks, functions_.at(kernel), threads, 0));
    return std::int64_t{blocks} * processors_ * threads;
  }

 private:
  CUstream stream_;
  int processors_;
  CUmodule module_ = nullptr;
  std::map<std::string, CUfunction> functions_;
};

class Gpu final : public Device, public std::enable_shared_from_this<Gpu> {
 public:
  /// Without an allocator it has a stream and a pool of its own.
  explicit Gpu(Tenancy tenancy)
      : stream_(static_cast<CUstream>(tenancy.stream)), borrow_(std::move(tenancy.allocate)) {
    const auto expect = [&](CUresult result) {
      if (result != CUDA_SUCCESS)
        throw EnvironmentError("no GPU can be used: the driver says " + api_.name_of(result));
    };
    expect(api_.cuInit(0));
    expect(api_.cuDeviceGet(&device_, tenancy.ordinal));
    expect(api_.cuDevicePrimaryCtxRetain(&context_, device_));
    expect(api_.cuCtxSetCurrent(context_));
    if (!borrow_) expect(api_.cuStreamCreate(&stream_, CU_STREAM_NON_BLOCKING));
    int major = 0;
    int minor = 0;
    expect(
        api_.cuDeviceGetAttribute(&major, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, device_));
    expect(
        api_.cuDeviceGetAttribute(&minor, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, device_));
    expect(
        api_.cuDeviceGetAttribute(&processors_, CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT, device_));
    architecture_ = fmt::format("sm_{}{}", major, minor);
  }

  bool enter() override {
    api_.check(api_.cuCtxSetCurrent(context_));
    CUstreamCaptureStatus status{};
    return api_.cuStreamIsCapturing(stream_, &status) == CUDA_SUCCESS &&
           status == CU_STREAM_CAPTURE_STATUS_NONE;
  }

  std::map<std::string, std::string> environment() const override {
    std::array<char, 256> name{};
    int version = 0;
    api_.cuDeviceGetName(name.data(), name.size(), device_);
    api_.cuDriverGetVersion(&version);
    return {{"device", fmt::format("{} ({})", name.data(), architecture_)},
            {"CUDA driver", fmt::format("{}.{}", version / 1000, version % 1000 / 10)},
            {"NVRTC", nvrtc_version()},
            {"cuBLAS", cublas() ? cublas()->version() : "none"},
            {"cuFFT", cufft() ? cufft()->version() : "none"}};
  }

  bool multiply(const Operand& left, const Operand& right, const Operand& result) override {
    return cublas() && cublas()->multiply(left, right, result);
  }
  bool transform(const Operand& values, Direction direction, const Operand& result) override {
    return cufft() && cufft()->transform(values, direction, result);
  }

  std::shared_ptr<Module> load(const Source& source) override {
    const auto found = std::ranges::find(modules_, source.text, &CachedModule::first);
    if (found != modules_.end()) {
      modules_.splice(modules_.begin(), modules_, found);
    } else {
      modules_.emplace_front(
          source.text, std::make_shared<GpuModule>(source, architecture_, stream_, processors_));
      if (modules_.size() > cached_modules) modules_.pop_back();
    }
    return modules_.front().second;
  }

  /// There is one stream, so memory can be handed out again as soon as it is released.
  Allocation allocate(std::size_t bytes) override {
    if (borrow_) return borrow_(bytes);
    const std::size_t size = size_class(bytes);
    Address address = 0;
    if (const auto spare = pool_.find(size); spare != pool_.end()) {
      address = pool_.extract(spare).mapped();
    } else {
      address = allocate_afresh(size);
    }
    return {new Address(address), [self = shared_from_this(), size](const Address* memory) {
              self->pool_.emplace(size, *memory);
              delete memory;
            }};
  }

  void upload(Address to, const void* from, std::size_t bytes) override {
    if (bytes > 0) api_.check(api_.cuMemcpyHtoDAsync(to, from, bytes, stream_));
  }
  void download(void* to, Address from, std::size_t bytes) override {
    if (bytes > 0) api_.check(api_.cuMemcpyDtoHAsync(to, from, bytes, stream_));
    wait();
  }
  void copy(Address to, Address from, std::size_t bytes) override {
    api_.check(api_.cuMemcpyDtoDAsync(to, from, bytes, stream_));
  }
  void wait() override { api_.check(api_.cuStreamSynchronize(stream_)); }

 private:
  using CachedModule = std::pair<std::string, std::shared_ptr<Module>>;

  /// Each takes a while to start, and so waits until it is needed.
  template <typename Library>
  Library* if_installed(std::optional<std::unique_ptr<Library>>& library) const {
    try {
      if (!library) library = std::make_unique<Library>(stream_);
    } catch (const EnvironmentError&) {
      library = nullptr;
    }
    return library->get();
  }
  Cublas* cublas() const { return if_installed(cublas_); }
  Cufft* cufft() const { return if_installed(cufft_); }

  /// Eight classes for each power of two, which wastes an eighth at most.
  static std::size_t size_class(std::size_t bytes) {
    const std::size_t step = std::max<std::size_t>(std::bit_floor(bytes) / 8, 512);
    return std::max((bytes + step - 1) / step * step, step);
  }

  Address allocate_afresh(std::size_t size) {
    CUdeviceptr address = 0;
    CUresult result = api_.cuMemAlloc(&address, size);
    if (result == CUDA_ERROR_OUT_OF_MEMORY) {
      wait();
      for (const auto& [spare_size, spare] : std::exchange(pool_, {})) api_.cuMemFree(spare);
      result = api_.cuMemAlloc(&address, size);
    }
    api_.check(result);
    return static_cast<Address>(address);
  }

  const Driver& api_ = driver();
  CUdevice device_ = 0;
  CUcontext context_ = nullptr;
  CUstream stream_;
  decltype(Tenancy::allocate) borrow_;
  std::string architecture_;
  int processors_ = 0;
  mutable std::optional<std::unique_ptr<Cublas>> cublas_;
  mutable std::optional<std::unique_ptr<Cufft>> cufft_;
  /// The last used first.
  std::list<CachedModule> modules_;
  std::multimap<std::size_t, Address> pool_;
};

}  // namespace

std::shared_ptr<Device> open_gpu() { return share_gpu({}); }

std::shared_ptr<Device> share_gpu(Tenancy tenancy) {
  return std::make_shared<Gpu>(std::move(tenancy));
}

}  // namespace conformance::compiler::cuda
