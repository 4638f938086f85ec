#pragma once

#include <string>
#include <vector>

#include "program/judgement.h"

namespace conformance {

/// "only 62% of output 0 was judged", of the least judged result; or nothing, if all was compared.
std::string caveat_of(const std::vector<JudgedShare>& judged);

/// A line for each result, the least judged first. One that many steps have gets its lowest share.
std::string share_table(const std::vector<JudgedShare>& judged);

}  // namespace conformance
