#include "program/inputs.h"

#include <algorithm>

namespace conformance {

namespace {

struct SetBit {
  Bit bit;
  std::string tensor;
  bool Tensor::* field;
};

std::vector<SetBit> set_bits(const Program& program) {
  std::vector<SetBit> bits;
  const auto note = [&](const Tensor& tensor, Bit conj, Bit neg) {
    if (tensor.conj) bits.push_back({conj, tensor.name, &Tensor::conj});
    if (tensor.neg) bits.push_back({neg, tensor.name, &Tensor::neg});
  };
  for (const Tensor* input : input_tensors(program)) note(*input, Bit::ConjInput, Bit::NegInput);
  for (const Step& step : program.steps) {
    const auto* backward = step.as<Backward>();
    if (backward == nullptr) continue;
    for (const std::optional<std::string>& name : backward->cotangents) {
      if (name) note(program.tensor(*name), Bit::ConjCotangent, Bit::NegCotangent);
    }
  }
  return bits;
}

}  // namespace

std::set<Bit> bits_of(const Program& program) {
  std::set<Bit> bits;
  for (const SetBit& set : set_bits(program)) bits.insert(set.bit);
  return bits;
}

void resolve_bit(Program& program, Tensor& tensor, bool Tensor::* field) {
  const DenseTensor values = initial_values(program, tensor);
  tensor.*field = false;
  scatter(tensor, values, find_named(program.storages, tensor.storage)->data);
}

void resolve_bits(Program& program, const std::set<Bit>& bits) {
  for (const auto& [bit, tensor, field] : set_bits(program)) {
    if (bits.contains(bit)) resolve_bit(program, *find_named(program.tensors, tensor), field);
  }
}

bool shares_storage(const Program& program, const Tensor& tensor) {
  return std::ranges::count(program.tensors, tensor.storage, &Tensor::storage) > 1;
}

bool has_large_tensor(const Program& program) {
  return std::ranges::any_of(program.tensors, [](const Tensor& tensor) {
    return element_count(tensor.sizes) > max_small_elements;
  });
}

bool inputs_share_storage(const Program& program) {
  std::set<std::string_view> storages;
  return !std::ranges::all_of(input_tensors(program), [&](const Tensor* input) {
    return storages.insert(input->storage).second;
  });
}

}  // namespace conformance
