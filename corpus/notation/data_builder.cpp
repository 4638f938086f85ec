#include "corpus/notation/data_builder.h"

#include <algorithm>
#include <cmath>
#include <span>

#include <fmt/format.h>

#include "program/edits.h"
#include "program/error.h"
#include "program/validate.h"

namespace conformance::notation {
namespace {

using Kind = Expression::Kind;

Scalar read_number(const Expression& expression) {
  if (expression.kind != Kind::Number) throw UserError("expected a number");
  return expression.number;
}

std::int64_t read_size(const Expression& expression) {
  const Scalar size = read_number(expression);
  if (size.category() != Category::Integer || size.to_int() < 0 ||
      size.to_int() > max_tensor_elements) {
    throw UserError(fmt::format("expected a whole number from 0 to {}", max_tensor_elements));
  }
  return size.to_int();
}

Shape read_shape(const Expression& list) {
  if (list.kind != Kind::List) throw UserError("expected a list of whole numbers");
  Shape shape;
  for (const Expression& item : list.parts) shape.push_back(read_size(item));
  return shape;
}

DType read_dtype(const Expression& expression) {
  if (const auto dtype = parse_enum<DType>(dotted_name(expression))) return *dtype;
  throw UserError("expected a dtype");
}

void flatten(const Expression& item, std::span<const std::int64_t> sizes,
             std::vector<Scalar>& flat) {
  if (sizes.empty()) return flat.push_back(read_number(item));
  if (item.kind != Kind::List || item.parts.size() != sizes[0]) {
    throw UserError("the lists have different lengths");
  }
  for (const Expression& part : item.parts) flatten(part, sizes.subspan(1), flat);
}

DenseTensor listed_values(DType dtype, const Expression& nested) {
  Shape sizes;
  for (const Expression* item = &nested; item && item->kind == Kind::List;
       item = item->parts.data()) {
    sizes.push_back(std::ssize(item->parts));
    if (item->parts.empty()) break;
  }
  std::vector<Scalar> flat;
  flatten(nested, sizes, flat);
  return {sizes, Elements(dtype, flat)};
}

/// `tensor[start:end:step]`.
void slice(Tensor& tensor, const Expression& bounds) {
  if (bounds.kind != Kind::Slice || tensor.sizes.empty()) {
    throw UserError("outside a function, only the first axis can be subscripted, by a slice");
  }
  const auto bound = [&](const Expression& part, std::int64_t absent) {
    return part.is_name("None") ? absent : std::min(read_size(part), tensor.sizes[0]);
  };
  const std::int64_t start = bound(bounds.parts[0], 0);
  const std::int64_t end = std::max(start, bound(bounds.parts[1], tensor.sizes[0]));
  const std::int64_t step = read_size(bounds.parts[2]);
  if (step == 0) throw UserError("a slice's step cannot be 0");
  tensor.offset += start * tensor.strides[0];
  tensor.sizes[0] = (end - start + step - 1) / step;
  tensor.strides[0] = std::min(tensor.strides[0] * step, max_tensor_elements + 1);
}

void apply_method(Tensor& tensor, const std::string& method,
                  std::span<const Expression> arguments) {
  if (method == "as_strided" && arguments.size() == 3) {
    tensor.sizes = read_shape(arguments[0]);
    tensor.strides = read_shape(arguments[1]);
    tensor.offset = read_size(arguments[2]);
    if (tensor.sizes.size() != tensor.strides.size()) throw UserError("expected a stride per size");
  } else if (method == "view" && arguments.size() == 1) {
    tensor.dtype = read_dtype(arguments[0]);
  } else if (method == "t" && arguments.empty()) {
    std::ranges::reverse(tensor.sizes);
    std::ranges::reverse(tensor.strides);
  } else if (method == "conj" && arguments.empty()) {
    tensor.conj = is_complex(tensor.dtype) && !tensor.conj;
  } else if (method == "neg_view" && arguments.empty()) {
    tensor.neg = !tensor.neg;
  } else if (method == "grad" && arguments.empty()) {
    tensor.requires_grad = is_inexact(tensor.dtype);
  } else {
    throw UserError(fmt::format("outside a function, a tensor has no method {} of {} arguments",
                                method, arguments.size()));
  }
}

}  // namespace

Argument DataBuilder::value(const Expression& expression, const std::string& wish) {
  if (expression.kind == Kind::Number) return literal(expression.number);
  const std::string name = fresh_name(program_, wish);
  Tensor made = tensor(expression, name);
  if (expression.kind == Kind::Name) return variable(expression.text);
  made.name = name;
  program_.tensors.push_back(made);
  return variable(made.name);
}

Tensor DataBuilder::tensor(const Expression& expression, const std::string& name) {
  if (expression.kind == Kind::Name) {
    if (const Tensor* named = find_named(program_.tensors, expression.text)) return *named;
    throw UserError(fmt::format("there is no tensor '{}'", expression.text));
  }
  if (expression.kind == Kind::Subscript && expression.parts.size() == 2) {
    Tensor view = tensor(expression.parts[0], name);
    slice(view, expression.parts[1]);
    return view;
  }
  if (expression.kind != Kind::Call) throw UserError("expected a tensor or a number");
  const Expression& callee = expression.parts[0];
  if (callee.kind != Kind::Attribute) return create(expression, name);
  Tensor view = tensor(callee.parts[0], name);
  apply_method(view, callee.text, std::span(expression.parts).subspan(1));
  return view;
}

Tensor DataBuilder::create(const Expression& call, const std::string& name) {
  const bool is_random = call.parts[0].is_name("random") && call.parts.size() >= 2;
  if (!is_random && !(call.parts[0].is_name("values") && call.parts.size() == 3)) {
    throw UserError("expected random(DTYPE, SIZE, ...) or values(DTYPE, LIST)");
  }
  const DType dtype = read_dtype(call.parts[1]);
  std::optional<Spread> spread;
  DenseTensor values =
      is_random ? random_values(dtype, call, spread) : listed_values(dtype, call.parts[2]);
  program_.storages.push_back({name + "_data", std::move(values.data), spread});
  return {.storage = program_.storages.back().name,
          .dtype = dtype,
          .sizes = values.sizes,
          .strides = contiguous_strides(values.sizes)};
}

DenseTensor DataBuilder::random_values(DType dtype, const Expression& call,
                                       std::optional<Spread>& spread) {
  double low = is_inexact(dtype) ? -2 : dtype == DType::UInt8 || dtype == DType::Bool ? 0 : -9;
  double high = is_inexact(dtype) ? 2 : dtype == DType::Bool ? 1 : 9;
  Shape sizes;
  std::int64_t count = 1;
  for (const Expression& argument : std::span(call.parts).subspan(2)) {
    if (argument.kind != Kind::Keyword) {
      count *= std::max<std::int64_t>(sizes.emplace_back(read_size(argument)), 1);
      if (count > max_tensor_elements) {
        throw UserError(fmt::format("more than the limit of {} elements", max_tensor_elements));
      }
    } else if (argument.text == "low" || argument.text == "high") {
      (argument.text == "low" ? low : high) = read_number(argument.parts[0]).to_double();
    } else {
      throw UserError(fmt::format("random takes low and high, not {}", argument.text));
    }
  }
  const Spread recipe{.low = low, .high = is_inexact(dtype) ? high : high + 1};
  if (element_count(sizes) > max_small_elements && recipe.is_valid()) {
    spread = recipe;
    spread->seed = static_cast<std::int64_t>(random_() % Spread::period);
    return {sizes, spread->elements(dtype, element_count(sizes))};
  }
  // The standard fixes the engine's output but not a distribution's, and the data must not vary.
  const auto uniform = [&](double width) { return low + (random_() >> 11) * 0x1p-53 * width; };
  Elements data(dtype, element_count(sizes));
  for (std::int64_t index = 0; index < data.size(); ++index) {
    if (is_inexact(dtype)) {
      data.set(index, std::complex<double>{uniform(high - low), uniform(high - low)});
    } else {
      data.set(index, Scalar(std::floor(uniform(high - low + 1))).to_int());
    }
  }
  return {sizes, std::move(data)};
}

}  // namespace conformance::notation
