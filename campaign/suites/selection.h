#pragma once

#include <string>
#include <vector>

#include "corpus/suite.h"
#include "generators/demands/demands.h"
#include "program/catalogue.h"

namespace conformance {

/// The cases of a suite that the user has picked.
class Selection {
 public:
  /// An empty list picks all. Throws UserError for an unknown dtype or group.
  Selection(std::string glob, std::vector<std::string> operators,
            const std::vector<std::string>& dtypes);

  bool has_cell(const std::string& op, DType dtype) const;
  /// Whether a case whose name starts so may be picked.
  bool may_have(const std::string& beginning) const;

  /// Throws UserError for an operator that neither the catalogue nor one of these cases has, and if
  /// no case is left.
  std::vector<SuiteCase> pick(std::vector<SuiteCase> cases, const std::string& suite) const;

 private:
  std::string glob_;
  std::vector<std::string> typed_operators_;
  /// A suite's row need not be an operator of the catalogue.
  Demands rows_;
  DTypes dtypes_;
};

}  // namespace conformance
