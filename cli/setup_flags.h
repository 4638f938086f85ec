#pragma once

#include <optional>
#include <string>
#include <vector>

#include "campaign/target.h"
#include "cli/arguments.h"

namespace conformance {

inline constexpr const char* default_campaign_folder = "conformance-out";

/// The flags that several commands share, in groups.
class SetupFlags {
 public:
  /// With the known bugs and the limits.
  void declare_targets(Arguments& arguments);
  void declare_known(Arguments& arguments);
  void declare_limits(Arguments& arguments);
  void declare_generator(Arguments& arguments);
  void declare_jobs(Arguments& arguments);

  /// The back end to test if the user names none.
  void default_to(const std::string& backend);

  /// It has no targets unless their flags were declared. Throws UserError.
  Setup resolve() const;

 private:
  Setup setup_;
  bool has_targets_ = false;
  std::optional<std::int64_t> jobs_;
  std::vector<std::string> backends_;
  std::vector<std::string> options_;
  std::string python_;
  std::string known_;
  std::vector<std::string> also_known_;
};

std::uint64_t fresh_seed();

}  // namespace conformance
