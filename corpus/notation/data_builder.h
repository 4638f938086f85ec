#pragma once

#include <cstdint>
#include <random>
#include <string>

#include "corpus/notation/syntax.h"
#include "program/program.h"

namespace conformance::notation {

/// Adds to a program the tensors that expressions such as `random(float32, 3, 4).t()` describe.
class DataBuilder {
 public:
  DataBuilder(Program& program, std::uint64_t seed) : program_(program), random_(seed) {}

  /// A number, the name of a tensor, or a new tensor, whose name is `wish` if that is free.
  Argument value(const Expression& expression, const std::string& wish);

 private:
  /// A tensor that is not in the program yet, though its storage is. A new one is `NAME_data`.
  Tensor tensor(const Expression& expression, const std::string& name);
  Tensor create(const Expression& call, const std::string& name);
  /// If there are many, `spread` becomes their recipe.
  DenseTensor random_values(DType dtype, const Expression& call, std::optional<Spread>& spread);

  Program& program_;
  std::mt19937_64 random_;
};

}  // namespace conformance::notation
