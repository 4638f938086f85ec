#pragma once

#include <functional>
#include <map>
#include <memory>
#include <string>
#include <variant>
#include <vector>

#include "backends/compiler/array.h"
#include "backends/compiler/errors.h"
#include "backends/compiler/options.h"
#include "program/error.h"
#include "program/program.h"

/// The embedded tensor compiler.
namespace conformance::compiler {

/// A value for each parameter of a function, and for any state that it reads. A tensor is known by
/// its address, so one `Array` under two names is one tensor, with one gradient.
using Bindings = std::map<std::string, std::variant<const Array*, Scalar>, std::less<>>;

/// The gradients that exist, by the address that the tensor had in the call.
using InputGradients = std::map<const Array*, Array>;

struct CallResult {
  /// An output that views an input in eager PyTorch does so here.
  std::vector<Datum> outputs;
  /// Takes a cotangent, or null, for each output; those of outputs that do not require a gradient
  /// are ignored. Throws ProgramError if a tensor that PyTorch would have saved has been mutated.
  std::function<InputGradients(const std::vector<const Array*>& cotangents)> backward;
  /// The arguments that an `out=` has resized, as they are now.
  std::map<const Array*, Array> resized;
  /// The state that the function has set, and the grad mode that it leaves.
  std::map<std::string, Scalar> state;
  bool grad_enabled = true;
  /// The statements that went to the fallback, and one more if the call was interpreted.
  int fallbacks = 0;
};

/// A function that is compiled when it is called, and again when a call breaks what was assumed.
/// One thread may use it at a time.
class CompiledFunction {
 public:
  explicit CompiledFunction(Function function, Options options = {});
  CompiledFunction(CompiledFunction&&) = default;
  CompiledFunction& operator=(CompiledFunction&&) = default;

  /// Mutates the inputs that the function mutates. Throws ProgramError where eager PyTorch raises,
  /// UserError for a missing or malformed argument, and TargetFailure if the device fails.
  CallResult operator()(const Bindings& bindings, bool grad_enabled = true);

  /// How many variants of the forward have been compiled, continuations included.
  int compilations() const;

 private:
  struct Cache;
  /// Shared with each `CallResult::backward`, which may outlive this.
  std::shared_ptr<Cache> cache_;
};

}  // namespace conformance::compiler
