#pragma once

#include <vector>

#include <ATen/core/dispatch/Dispatcher.h>
#include <c10/core/impl/LocalDispatchKeySet.h>

namespace conformance::bridge {

/// One call of an ATen kernel. It lies below autograd, so backward formulas make such calls too,
/// and composite operators have been taken apart.
class Kernel {
 public:
  Kernel(const c10::OperatorHandle& handle, c10::DispatchKeySet keys)
      : handle_(handle), keys_(keys) {}

  const c10::OperatorHandle& handle() const { return handle_; }
  const c10::FunctionSchema& schema() const { return handle_.schema(); }
  /// Without the namespace, the overload, or an in-place form's underscore.
  std::string_view name() const;
  /// Whether it is written in terms of other operators, and has no kernel of its own.
  bool is_composite() const {
    return handle_.hasKernelForDispatchKey(c10::DispatchKey::CompositeImplicitAutograd) &&
           !handle_.hasKernelForDispatchKey(c10::DispatchKey::CPU);
  }

  /// Replaces the arguments on `stack` with the results.
  void run(std::vector<c10::IValue>& stack) const { handle_.callBoxed(stack); }
  /// Likewise, but the calls that the kernel makes are intercepted in their turn.
  void run_open(std::vector<c10::IValue>& stack) const;

 private:
  const c10::OperatorHandle& handle_;
  c10::DispatchKeySet keys_;
};

/// While it lives, it is handed every kernel call of its thread, apart from those that it makes.
class Interceptor {
 public:
  Interceptor();
  Interceptor(const Interceptor&) = delete;
  Interceptor& operator=(const Interceptor&) = delete;
  virtual ~Interceptor();

  /// Must replace the arguments on `stack` with the results.
  virtual void intercept(const Kernel& kernel, std::vector<c10::IValue>& stack) = 0;

 private:
  c10::impl::IncludeDispatchKeyGuard included_;
};

}  // namespace conformance::bridge
