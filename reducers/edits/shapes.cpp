#include <algorithm>
#include <set>

#include "program/inputs.h"
#include "reducers/edit.h"
#include "reducers/edits/storage.h"

namespace conformance {
namespace {

/// The part of an axis that is kept.
struct Window {
  std::int64_t start;
  std::int64_t length;
};

/// Visits the integers in list arguments, which is where statements spell sizes.
void for_each_listed_integer(Program& program, const std::function<void(Scalar&)>& visit) {
  for (Function& function : program.functions) {
    for (Statement* statement : operators_in(function.body)) {
      for (Argument& argument : statement->arguments) {
        auto* list = argument.as<Argument::List>();
        if (!list) continue;
        for (Argument& item : *list) {
          auto* number = item.as<Scalar>();
          if (number && number->category() == Category::Integer) visit(*number);
        }
      }
    }
  }
}

/// A contiguous tensor stays so, since a compiler may copy any other and so hide the failure.
void narrow(Program& program, std::int64_t size, Window window) {
  for (Tensor& tensor : program.tensors) {
    const bool repacks = std::ranges::count(tensor.sizes, size) > 0 && tensor.offset == 0 &&
                         tensor.strides == contiguous_strides(tensor.sizes) &&
                         !shares_storage(program, tensor);
    for (std::size_t axis = 0; axis < tensor.sizes.size(); ++axis) {
      if (tensor.sizes[axis] != size) continue;
      tensor.sizes[axis] = window.length;
      tensor.offset += window.start * tensor.strides[axis];
    }
    if (repacks)
      move_to_own_storage(program, tensor, tensor.dtype, contiguous_strides(tensor.sizes));
  }
  for_each_listed_integer(program, [&](Scalar& number) {
    if (number.to_int() == size) number = window.length;
  });
}

/// A site is a size, everywhere at once, since axes of equal size usually have to stay equal.
void narrow_sizes(Program& program, Sites& sites, Window (*window)(std::int64_t size)) {
  std::set<std::int64_t> sizes;
  for (const Tensor* input : input_tensors(program)) {
    sizes.insert(input->sizes.begin(), input->sizes.end());
  }
  for_each_listed_integer(program, [&](Scalar& number) { sizes.insert(number.to_int()); });
  for (const std::int64_t size : sizes) {
    if (size > 1 && sites.take()) narrow(program, size, window(size));
  }
}

}  // namespace

/// Most failures of a large program need no large tensor, and every attempt on one is slow.
void shrink_large_axes(Program& program, const Trace& /*trace*/, Sites& sites) {
  constexpr std::int64_t small_size = 19;
  std::set<std::int64_t> sizes;
  for (const Tensor* input : input_tensors(program)) {
    if (element_count(input->sizes) <= max_small_elements) continue;
    sizes.insert(input->sizes.begin(), input->sizes.end());
  }
  for (const std::int64_t size : sizes) {
    if (size > small_size && sites.take()) narrow(program, size, {0, small_size});
  }
}

void shrink_to_one(Program& program, const Trace& /*trace*/, Sites& sites) {
  narrow_sizes(program, sites, [](std::int64_t) { return Window{0, 1}; });
}

void keep_first_halves(Program& program, const Trace& /*trace*/, Sites& sites) {
  narrow_sizes(program, sites, [](std::int64_t size) { return Window{0, (size + 1) / 2}; });
}

void keep_last_halves(Program& program, const Trace& /*trace*/, Sites& sites) {
  narrow_sizes(program, sites, [](std::int64_t size) { return Window{size / 2, (size + 1) / 2}; });
}

/// It stops at one axis: 0-dim tensors promote differently, and have bugs of their own.
void drop_unit_axes(Program& program, const Trace& /*trace*/, Sites& sites) {
  const std::vector<const Tensor*> inputs = input_tensors(program);
  for (Tensor& tensor : program.tensors) {
    if (tensor.sizes.size() < 2 || std::ranges::count(inputs, &tensor) == 0) continue;
    for (std::size_t axis = tensor.sizes.size(); axis-- > 0;) {
      if (tensor.sizes[axis] != 1 || !sites.take() || tensor.sizes.size() < 2) continue;
      tensor.sizes.erase(tensor.sizes.begin() + axis);
      tensor.strides.erase(tensor.strides.begin() + axis);
    }
  }
}

}  // namespace conformance
