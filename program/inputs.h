#pragma once

#include <array>
#include <set>

#include "program/program.h"

namespace conformance {

/// A conj or neg bit on a tensor that compiled code is handed. It changes no value that is seen.
enum class Bit { ConjInput, NegInput, ConjCotangent, NegCotangent };

constexpr auto enum_names(Bit /*tag*/) {
  return std::array{"conj input", "neg-bit input", "conj cotangent", "neg-bit cotangent"};
}

std::set<Bit> bits_of(const Program& program);

/// Clears `Tensor::conj` or `Tensor::neg`, and rewrites the storage to show the same values.
void resolve_bit(Program& program, Tensor& tensor, bool Tensor::* field);
void resolve_bits(Program& program, const std::set<Bit>& bits);

/// Whether any other tensor views the same storage.
bool shares_storage(const Program& program, const Tensor& tensor);
bool inputs_share_storage(const Program& program);

bool has_large_tensor(const Program& program);

}  // namespace conformance
