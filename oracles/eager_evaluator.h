#pragma once

#include <memory>

#include "program/evaluator.h"

namespace conformance {

/// An evaluator on the libtorch reference.
std::unique_ptr<Evaluator> make_eager_evaluator();

}  // namespace conformance
