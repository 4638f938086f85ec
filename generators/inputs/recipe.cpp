#include "generators/inputs/recipe.h"

#include <algorithm>
#include <numeric>

namespace conformance {
namespace {

/// Bulk data takes one decision, so that a fuzzer's bytes are spent on the program's structure.
SeededChoices fork(Choices& choices) {
  return SeededChoices(choices.below(std::uint64_t{1} << 32));
}

Elements draw_indices(Choices& choices, const Recipe& recipe) {
  const auto& [bound, negative, distinct_along] = *recipe.indices;
  Elements data(recipe.dtype, element_count(recipe.sizes));
  if (bound == 0 || data.size() == 0) return data;
  const std::int64_t length = distinct_along ? recipe.sizes[*distinct_along] : 1;
  const std::int64_t step = distinct_along ? contiguous_strides(recipe.sizes)[*distinct_along] : 1;
  for (std::int64_t start = 0; start < data.size(); ++start) {
    if (start / step % length != 0) continue;
    const Shape line = distinct_along ? choices.permutation(std::max(bound, length))
                                      : Shape{choices.between(0, bound - 1)};
    for (std::int64_t place = 0; place < length; ++place) {
      data.set(start + place * step, line[place] - (negative ? bound : 0));
    }
  }
  return data;
}

/// Shrinks what lies off the diagonals of the matrices in `data`, and grows what lies on them.
void make_dominant(Elements& data, std::int64_t rows, std::int64_t columns, bool hermitian) {
  for (std::int64_t position = 0; position < data.size(); ++position) {
    const std::int64_t row = position / columns % rows;
    const std::int64_t column = position % columns;
    const std::complex<double> value = data.get(position).to_complex();
    if (row == column) {
      const std::complex<double> direction = hermitian ? 1.0 : value / std::abs(value);
      data.set(position, direction * (1.25 + std::abs(value) / 2));
    } else if (hermitian && column < row) {
      const std::int64_t mirror = position - (row - column) * (columns - 1);
      data.set(position, std::conj(data.get(mirror).to_complex()));
    } else {
      data.set(position, value / (4.0 * std::max(rows, columns)));
    }
  }
}

Elements draw_data(Choices& choices, const Recipe& recipe) {
  const Shape& sizes = recipe.sizes;
  if (!recipe.listed.empty()) {
    return {recipe.dtype, std::vector<Scalar>(recipe.listed.begin(), recipe.listed.end())};
  }
  Elements data = recipe.indices ? draw_indices(choices, recipe)
                                 : draw_elements(choices, recipe.dtype, element_count(sizes),
                                                 recipe.domain, recipe.texture);
  if (recipe.domain >= Domain::Invertible && sizes.size() >= 2) {
    make_dominant(data, sizes[sizes.size() - 2], sizes.back(),
                  recipe.domain == Domain::PositiveDefinite);
  }
  if (recipe.planted && data.size() > 0) data.set(choices.below(data.size()), *recipe.planted);
  return data;
}

Tensor lay_out(const std::string& name, const std::string& storage, const Recipe& recipe) {
  const auto& [kind, axis, conj, neg] = recipe.layout;
  Tensor tensor{.name = name,
                .storage = storage,
                .dtype = recipe.dtype,
                .sizes = recipe.sizes,
                .strides = contiguous_strides(recipe.sizes),
                .conj = conj,
                .neg = neg,
                .requires_grad = recipe.requires_grad};
  if (element_count(recipe.sizes) == 0) return tensor;
  Shape whole = recipe.sizes;
  switch (kind) {
    case Layout::Kind::Contiguous: break;
    case Layout::Kind::Permuted:
      std::rotate(whole.begin() + axis, whole.begin() + axis + 1, whole.end());
      tensor.strides = contiguous_strides(whole);
      std::rotate(tensor.strides.begin() + axis, tensor.strides.end() - 1, tensor.strides.end());
      break;
    case Layout::Kind::Stepped:
      whole[axis] *= 2;
      tensor.strides = contiguous_strides(whole);
      tensor.strides[axis] *= 2;
      break;
    case Layout::Kind::Narrowed:
      whole[axis] += 1;
      tensor.strides = contiguous_strides(whole);
      tensor.offset = tensor.strides[axis];
      break;
    case Layout::Kind::Expanded:
      whole[axis] = 1;
      tensor.strides = contiguous_strides(whole);
      tensor.strides[axis] = 0;
      break;
  }
  return tensor;
}

/// A storage through which `tensor` shows `values`.
Elements storage_for(const Tensor& tensor, Elements values) {
  Elements storage(tensor.dtype, storage_extent(tensor));
  scatter(tensor, {tensor.sizes, std::move(values)}, storage);
  return storage;
}

}  // namespace

std::int64_t draw_size(const Style& style) {
  return style.happens(Chance::UnitSize) ? 1 : style.choices().pick({2, 2, 3, 3, 4, 4, 5, 6});
}

Shape draw_sizes(const Style& style, std::int64_t min_rank) {
  if (min_rank == 0 && style.happens(Chance::ZeroDim)) return {};
  Shape sizes(
      std::max<std::int64_t>(min_rank, style.choices().pick({1, 1, 1, 2, 2, 2, 2, 2, 3, 3, 4})));
  for (std::int64_t& size : sizes) size = draw_size(style);
  if (sizes.size() > 3) sizes[0] = std::min<std::int64_t>(sizes[0], 2);
  draw_unusual_size(style, sizes);
  draw_huge_sizes(style, sizes);
  return sizes;
}

void draw_huge_sizes(const Style& style, Shape& sizes) {
  if (sizes.empty() || element_count(sizes) == 0 || !style.happens(Chance::HugeSize)) return;
  Choices& choices = style.choices();
  const std::vector<std::int64_t> axes = choices.permutation(std::ssize(sizes));
  // Kernels go parallel at 2^15 elements. The judge takes seconds for a million.
  const std::int64_t count = std::int64_t{1}
                             << choices.pick({15, 15, 15, 16, 16, 16, 16, 17, 17, 17, 18, 19, 21});
  const auto near = [&](std::int64_t size) { return size + choices.pick({0, 0, 1, -1, 3, 7}); };
  sizes[axes[0]] = 1;
  if (sizes.size() > 1 && choices.chance(0.7)) {
    sizes[axes[1]] = near(std::int64_t{1} << choices.between(5, 9));
  }
  sizes[axes[0]] = near(std::max<std::int64_t>(count / element_count(sizes), 2));
}

void draw_unusual_size(const Style& style, Shape& sizes) {
  if (sizes.empty()) return;
  Choices& choices = style.choices();
  std::int64_t& size = choices.chance(0.6) ? sizes.back() : sizes[choices.below(sizes.size())];
  const std::int64_t others = element_count(sizes) / size;
  if (style.happens(Chance::Empty)) {
    size = 0;
  } else if (others <= 16 && style.happens(Chance::VectorSize)) {
    size = choices.pick({8, 8, 16, 16, 32, 64}) + choices.pick({-1, 0, 0, 1, 3});
  } else if (others <= 4 && style.happens(Chance::LargeSize)) {
    size = choices.pick({128, 257, 1024, 4100}) / others;
  }
}

Layout draw_layout(const Style& style, DType dtype, const Shape& sizes) {
  using enum Layout::Kind;
  Choices& choices = style.choices();
  Layout layout{.conj = is_complex(dtype) && style.happens(Chance::ConjBit)};
  // The neg bit arises as the imaginary part of a lazy conjugate, so mostly on real tensors.
  layout.neg = is_inexact(dtype) && dtype != DType::BFloat16 &&
               style.happens(Chance::NegBit, is_complex(dtype) ? 0.1 : 1);
  if (!sizes.empty() && style.happens(Chance::Layout)) {
    layout.kind =
        choices.pick({Permuted, Permuted, Permuted, Stepped, Narrowed, Narrowed, Expanded});
    const std::size_t axes = sizes.size() - (layout.kind == Permuted && sizes.size() > 1 ? 1 : 0);
    layout.axis = choices.below(axes);
  }
  return layout;
}

const Tensor& add_drawn_tensor(Program& program, const std::string& name, const Recipe& recipe,
                               Choices& choices) {
  SeededChoices bulk = fork(choices);
  const Tensor& tensor = program.tensors.emplace_back(lay_out(name, name + "_data", recipe));
  if (recipe.is_data() && storage_extent(tensor) > max_small_elements) {
    const Spread spread = draw_spread(bulk, recipe.dtype, recipe.domain);
    program.storages.push_back(
        {tensor.storage, spread.elements(recipe.dtype, storage_extent(tensor)), spread});
    return tensor;
  }
  Elements data = draw_data(bulk, recipe);
  const bool plain = recipe.layout.kind == Layout::Kind::Contiguous && !tensor.conj && !tensor.neg;
  program.storages.push_back(
      {tensor.storage, plain ? std::move(data) : storage_for(tensor, std::move(data))});
  return tensor;
}

void add_overlapping_tensors(Program& program, const std::pair<std::string, std::string>& names,
                             const Recipe& first, const Recipe& second, Choices& choices) {
  const std::string storage = names.first + "_data";
  const Tensor low = lay_out(names.first, storage, first);
  Tensor high = lay_out(names.second, storage, second);
  if (choices.chance(0.75)) high.offset += choices.between(0, storage_extent(low));
  SeededChoices bulk = fork(choices);
  const std::int64_t count = std::max(storage_extent(low), storage_extent(high));
  program.storages.push_back(
      {storage, draw_elements(bulk, first.dtype, count, second.domain, first.texture)});
  program.tensors.insert(program.tensors.end(), {low, high});
}

}  // namespace conformance
