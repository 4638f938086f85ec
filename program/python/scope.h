#pragma once

#include <map>
#include <set>
#include <span>
#include <string>

#include "program/program.h"
#include "program/python/lines.h"

namespace conformance {

/// What the printer must know about the names in one function.
struct PythonScope {
  /// Names that are not printed as they are, such as `weight` for `self.weight`.
  std::map<std::string, std::string> expressions;
  /// Names that hold a Python scalar in some call. These have no methods, and Python's operators
  /// on two of them would not call PyTorch.
  std::set<std::string> scalars;
  /// Names that hold a tuple, a list or a dict.
  std::set<std::string> collections;
  /// Whether an item of a collection can be one too, which `collections` then lacks.
  bool nests_collections = false;
  /// Names that the function must not assign to, as `a += b` would.
  std::set<std::string> state;

  std::string expression(const std::string& name) const;
  std::string expression(const Argument& argument) const;
  Lines expressions_of(std::span<const Argument> arguments) const;
  /// A call with these arguments and the statement's keywords.
  std::string call(std::string_view callee, std::span<const Argument> arguments,
                   const Statement& statement) const;
  /// The statement's keywords as a dict.
  std::string keywords(const Statement& statement) const;
};

PythonScope python_scope(const Program& program, const Function& function);

/// What the functions of a printed module have in common.
class ModuleScope {
 public:
  ModuleScope(const Program& program, std::string device);

  /// A name that nothing else has.
  std::string fresh(const std::string& stem);
  /// Likewise, but the same whenever it is asked for.
  std::string shared(const std::string& stem);
  /// One of Python's, even if the program has a variable of that name.
  std::string builtin(const std::string& name) const;

  /// PyTorch's name for the kind of device that the tensors are on.
  std::string device;
  /// The keyword parameter by which a caller compiles the helpers of transforms; empty for none.
  std::string helper_wrapper;
  /// Definitions that go before the functions.
  std::vector<Lines> preamble;

 private:
  std::set<std::string> taken_;
  std::map<std::string, std::string> shared_;
};

}  // namespace conformance
