#include "oracles/torch/interceptor.h"

#include <torch/library.h>

#include "program/error.h"

namespace conformance::bridge {
namespace {

/// A key below autograd and the conj and neg fallbacks, for which libtorch registers nothing.
constexpr c10::DispatchKey hook = c10::DispatchKey::Fake;

thread_local Interceptor* active = nullptr;

void fallback(const c10::OperatorHandle& handle, c10::DispatchKeySet keys,
              std::vector<c10::IValue>* stack) {
  const c10::impl::ExcludeDispatchKeyGuard own_calls(hook);
  active->intercept(Kernel(handle, keys), *stack);
}

void register_fallback() {
  static torch::Library library = [] {
    torch::Library made(torch::Library::IMPL, "_", hook, __FILE__, __LINE__);
    made.fallback(torch::CppFunction::makeFromBoxedFunction<&fallback>());
    return made;
  }();
}

}  // namespace

std::string_view Kernel::name() const {
  std::string_view name = schema().name();
  name.remove_prefix(name.rfind(':') + 1);
  if (name.ends_with('_') && !name.ends_with("__")) name.remove_suffix(1);
  return name;
}

void Kernel::run_open(std::vector<c10::IValue>& stack) const {
  const c10::impl::LocalDispatchKeySet local = c10::impl::tls_local_dispatch_key_set();
  const c10::impl::ForceDispatchKeyGuard reopened(local.included_, local.excluded_.remove(hook));
  handle_.redispatchBoxed(keys_ & c10::DispatchKeySet(c10::DispatchKeySet::FULL_AFTER, hook),
                          &stack);
}

Interceptor::Interceptor() : included_(hook) {
  if (active) throw InternalError("kernel interceptors cannot be nested");
  register_fallback();
  active = this;
}

Interceptor::~Interceptor() { active = nullptr; }

}  // namespace conformance::bridge
