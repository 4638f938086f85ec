#pragma once

#include <memory>
#include <string>
#include <vector>

namespace conformance::compiler::cuda {

/// A library that is loaded at run time. Both methods throw EnvironmentError.
class SharedLibrary {
 public:
  /// Opens the first of `paths` that it can. `what` names it for people.
  SharedLibrary(const std::string& what, const std::vector<std::string>& paths);

  template <typename Pointer>
  Pointer find(const std::string& name) const {
    return reinterpret_cast<Pointer>(address_of(name));
  }

 private:
  void* address_of(const std::string& name) const;

  std::string what_;
  std::shared_ptr<void> handle_;
};

/// Where a library of the CUDA toolkit may be, in these major versions or with none in its name.
std::vector<std::string> toolkit_paths(const std::string& name, const std::vector<int>& versions);

}  // namespace conformance::compiler::cuda

/// A member that holds the library's function of that name. CUDA's headers make some names macros
/// for versioned ones, which the extra step expands.
#define CONFORMANCE_QUOTE(name) #name
// NOLINTBEGIN(bugprone-macro-parentheses): the argument is declared.
#define CONFORMANCE_IMPORT(name) \
  decltype(&::name) name = library.find<decltype(&::name)>(CONFORMANCE_QUOTE(name))
// NOLINTEND(bugprone-macro-parentheses)
