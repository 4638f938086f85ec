#include "oracles/envelope/memory.h"

#include <bit>

#include "oracles/envelope/lines.h"
#include "oracles/torch/tensors.h"

namespace conformance::envelope {
namespace {

/// Where each element starts, in row-major order, counting `width` to an element.
std::vector<std::int64_t> offsets_of(const at::Tensor& tensor, std::int64_t width) {
  std::vector<std::int64_t> offsets = {tensor.storage_offset() * width};
  offsets.reserve(tensor.numel());
  for (std::int64_t axis = tensor.dim() - 1; axis >= 0; --axis) {
    add_outer_axis(offsets, tensor.size(axis), tensor.stride(axis) * width);
  }
  return offsets;
}

/// What the conj and neg bits multiply the parts by.
std::pair<double, double> signs_of(const at::Tensor& tensor) {
  return {tensor.is_neg() ? -1 : 1, tensor.is_neg() != tensor.is_conj() ? -1 : 1};
}

bool has_memory(const at::Tensor& tensor) { return tensor.numel() > 0 && !tensor._is_zerotensor(); }

/// Whether every correct implementation has the same bits in a cell. No rule fixes a NaN's.
bool has_fixed_bits(std::span<const double> runs) {
  return std::ranges::all_of(runs, [&](double value) {
    return !std::isnan(value) &&
           std::bit_cast<std::uint64_t>(value) == std::bit_cast<std::uint64_t>(runs.front());
  });
}

}  // namespace

Memory::Layer& Memory::layer_of(const at::Tensor& tensor) {
  const c10::Storage& storage = tensor.storage();
  Mirror& mirror = mirrors_[storage.unsafeGetStorageImpl()];
  mirror.storage = storage;
  const DType dtype = real_dtype(bridge::from_torch(tensor.scalar_type()));
  const std::size_t width = size_of(dtype);
  const std::size_t cells = storage.nbytes() / width;
  const auto [place, fresh] = mirror.layers.try_emplace(dtype);
  Layer& layer = place->second;
  // What a resize has added is uninitialised.
  layer.tainted.resize(cells, {fresh ? Rule::None : Rule::Arbitrary});
  if (is_inexact(dtype)) layer.values.resize(cells * run_count);
  if (!fresh) return layer;

  if (is_inexact(dtype)) {
    const auto* bytes = static_cast<const std::byte*>(storage.data());
    const Numbers eager = numbers_of(Elements(dtype, std::span(bytes, cells * width)));
    for (std::size_t cell = 0; cell < cells; ++cell) {
      std::fill_n(&layer.values[cell * run_count], run_count, eager[cell].real());
    }
  }
  // Reading bits as another dtype makes sense only where rounding has left them alone.
  for (const auto& [other_dtype, other] : mirror.layers) {
    if (other_dtype == dtype) continue;
    const std::size_t other_width = size_of(other_dtype);
    for (std::size_t cell = 0; cell < other.tainted.size(); ++cell) {
      const bool fixed =
          other.values.empty() ||
          has_fixed_bits(std::span(other.values).subspan(cell * run_count, run_count));
      Taint taint = other.tainted[cell];
      if (!fixed) taint |= {Rule::Bits};
      if (!taint) continue;
      for (std::size_t byte = cell * other_width; byte < (cell + 1) * other_width; ++byte) {
        if (byte / width < cells) layer.tainted[byte / width] |= taint;
      }
    }
  }
  return layer;
}

Ensemble Memory::read(const at::Tensor& tensor) {
  Ensemble values(bridge::read_values(tensor));
  const bool inexact = is_inexact(values.dtype());
  if (!has_memory(tensor) || !mirrors_.contains(tensor.storage().unsafeGetStorageImpl())) {
    if (inexact) values.copy_eager();
    return values;
  }
  const Layer& layer = layer_of(tensor);
  const bool complex = is_complex(values.dtype());
  const auto [real_sign, imag_sign] = signs_of(tensor);
  const std::vector<std::int64_t> cells = offsets_of(tensor, complex ? 2 : 1);
  if (inexact) values.runs.assign(run_count, Numbers(cells.size()));
  for (std::size_t index = 0; index < cells.size(); ++index) {
    const std::int64_t cell = cells[index];
    values.tainted[index] = layer.tainted[cell + (complex && !layer.tainted[cell])];
    for (std::size_t run = 0; run < values.runs.size(); ++run) {
      values.runs[run][index] = {
          real_sign * layer.values[cell * run_count + run],
          complex ? imag_sign * layer.values[(cell + 1) * run_count + run] : 0.0};
    }
  }
  return values;
}

void Memory::write(const at::Tensor& tensor, const Ensemble& values) {
  if (!has_memory(tensor)) return;
  Layer& layer = layer_of(tensor);
  const bool complex = is_complex(values.dtype());
  const auto [real_sign, imag_sign] = signs_of(tensor);
  const std::vector<std::int64_t> cells = offsets_of(tensor, complex ? 2 : 1);
  std::vector<bool> written(layer.tainted.size());
  for (std::size_t index = 0; index < cells.size(); ++index) {
    const std::int64_t cell = cells[index];
    layer.tainted[cell] = layer.tainted[cell + complex] =
        written[cell] ? Taint{Rule::Race} : values.tainted[index];
    written[cell] = true;
    for (std::size_t run = 0; run < values.runs.size(); ++run) {
      const Number value = values.runs[run][index];
      layer.values[cell * run_count + run] = real_sign * value.real();
      if (complex) layer.values[(cell + 1) * run_count + run] = imag_sign * value.imag();
    }
  }
  std::erase_if(mirrors_.at(tensor.storage().unsafeGetStorageImpl()).layers,
                [&](const auto& other) { return &other.second != &layer; });
}

bool overlap(const at::Tensor& left, const at::Tensor& right) {
  if (!has_memory(left) || !has_memory(right) || !left.is_alias_of(right)) return false;
  std::vector<std::uint8_t> used(left.storage().nbytes());
  for (const std::int64_t byte : offsets_of(left, left.element_size())) {
    std::fill_n(&used[byte], left.element_size(), 1);
  }
  return std::ranges::any_of(offsets_of(right, right.element_size()), [&](std::int64_t byte) {
    return std::count(&used[byte], &used[byte] + right.element_size(), 1) > 0;
  });
}

}  // namespace conformance::envelope
