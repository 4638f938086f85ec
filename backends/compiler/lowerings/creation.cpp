#include <algorithm>
#include <cmath>

#include <fmt/format.h>

#include "backends/compiler/ir/arithmetic.h"
#include "backends/compiler/lowerings/lowering.h"
#include "backends/compiler/lowerings/promotion.h"
#include "backends/compiler/lowerings/shapes.h"
#include "program/elements.h"
#include "program/validate.h"

namespace conformance::compiler::frontend {
namespace {

MemoryFormat format_of(const Call& call, MemoryFormat otherwise = MemoryFormat::Preserve) {
  return call.get("memory_format", otherwise);
}

void flatten_numbers(const Call& call, const Argument& data, std::span<const std::int64_t> sizes,
                     std::vector<Scalar>& numbers) {
  if (sizes.empty()) return numbers.push_back(call.scalar(data));
  const auto* items = data.as<Argument::List>();
  require(items != nullptr && std::ssize(*items) == sizes[0], "its lists are ragged");
  for (const Argument& item : *items) flatten_numbers(call, item, sizes.subspan(1), numbers);
}

Tensor lower_tensor(Call& call) {
  const Argument& data = call.argument("data");
  Shape sizes;
  for (const auto* items = data.as<Argument::List>(); items != nullptr;) {
    sizes.push_back(std::ssize(*items));
    items = items->empty() ? nullptr : items->front().as<Argument::List>();
  }
  std::vector<Scalar> numbers;
  flatten_numbers(call, data, sizes, numbers);
  const Category kind = numbers.empty()
                            ? Category::Floating
                            : std::ranges::max(numbers, {}, &Scalar::category).category();
  const DType dtype = call.get("dtype", default_dtype(kind));
  require(kind != Category::Complex || is_complex(dtype), "a complex number is no {}", dtype);
  for (const Scalar& number : numbers) {
    require(!is_integer(dtype) || round_to(dtype, number) == Scalar(number.to_int()),
            "a value cannot be converted to {} without overflow", dtype);
  }
  if (sizes.empty()) return call.scope().make(call.builder().constant({dtype}, numbers[0]));
  return call.scope().make(call.scope().stager.load(DenseTensor{sizes, {dtype, numbers}}));
}

Tensor lower_scalar_tensor(Call& call) {
  return call.scope().make(filled({call.get("dtype", DType::Float32)}, call.number("s")));
}

Tensor lower_full(Call& call) {
  const Tensor value = call.number("fill_value");
  const DType dtype = call.get("dtype", default_dtype(category_of(value.dtype())));
  return call.scope().make(filled({dtype, to_sizes(call.sizes("size"))}, value));
}

template <int Fill>
Tensor lower_constant(Call& call) {
  const Type type{call.get("dtype", DType::Float32), to_sizes(call.sizes("size"))};
  return call.scope().make(call.builder().constant(type, Fill));
}

/// `Fill` is the value unless an argument gives one.
template <int Fill>
Tensor lower_like(Call& call) {
  const Tensor self = call.tensor("self");
  const Type type{call.get("dtype", self.dtype()), self.sizes()};
  return make_like(self, filled(type, call.number("fill_value", Fill)), format_of(call));
}

Tensor lower_arange(Call& call) {
  const bool from_zero = !call.has("end");
  if (from_zero && !call.has("step") && !call.is_tensor("start") &&
      call.number("start").dtype() == DType::Int64) {
    const DType dtype = call.get("dtype", DType::Int64);
    const Size count = call.size("start");
    if (!count.is_constant() && (is_integer(dtype) || is_floating(dtype))) {
      return call.scope().make(convert(call.builder().iota({count}, 0), dtype));
    }
  }
  const std::array<Scalar, 3> given{from_zero ? 0 : call.scalar("start", 0),
                                    call.scalar(from_zero ? "start" : "end"),
                                    call.scalar("step", 1)};
  const Category kind = std::ranges::max(given, {}, &Scalar::category).category();
  const DType dtype = call.get("dtype", kind <= Category::Integer ? DType::Int64 : DType::Float32);
  if (is_complex(dtype) || dtype == DType::Bool || category_of(dtype) < kind) {
    throw NotLowered("its bounds do not suit its dtype");
  }
  const auto [start, end, step] = given;
  const double length = std::ceil((end.to_double() - start.to_double()) / step.to_double());
  require(std::isfinite(length) && (end.to_double() - start.to_double()) * step.to_double() >= 0,
          "its step does not lead from its start to its end");
  require(length <= max_tensor_elements, "it is too long");
  const Value counts = call.builder().iota({static_cast<std::int64_t>(length)}, 0);
  return call.scope().make(convert(
      (convert(counts, is_integer(dtype) ? DType::Int64 : DType::Float64) * step) + start, dtype));
}

/// `Fill` is as for `lower_like`.
template <int Fill>
Tensor lower_new(Call& call) {
  const Type type{call.get("dtype", call.tensor("self").dtype()), to_sizes(call.sizes("size"))};
  return call.scope().make(filled(type, call.number("fill_value", Fill)));
}

Tensor lower_eye(Call& call) {
  const Sizes sizes = to_sizes({call.size("n"), call.size("m", call.size("n"))});
  return call.scope().make(
      convert(equal(call.builder().iota(sizes, 0), call.builder().iota(sizes, 1)),
              call.get("dtype", DType::Float32)));
}

/// Each half is measured from its own end.
Tensor lower_linspace(Call& call) {
  const Scalar start = call.scalar("start");
  const Scalar end = call.scalar("end");
  const std::int64_t steps = call.integer("steps");
  const Category kind = std::max({start.category(), end.category(), Category::Floating});
  const DType dtype = call.get("dtype", default_dtype(kind));
  lower_only_if(category_of(dtype) >= kind && !is_half_width(dtype) && steps >= 0 &&
                    steps <= max_tensor_elements && fits(start, dtype) && fits(end, dtype),
                "its dtype, its ends or its count is unusual");
  const Value index = call.builder().iota({steps}, 0);
  const Value first = call.builder().constant({dtype, {steps}}, start);
  if (steps < 2) return call.scope().make(first);
  const Value last = like(first, end);
  const Value step = (last - first) / (steps - 1);
  return call.scope().make(select(index < steps / 2, first + (step * convert(index, dtype)),
                                  last - (step * convert((steps - 1) - index, dtype))));
}

Tensor lower_to(Call& call) {
  const Tensor self = call.tensor("self");
  const DType dtype = call.get("dtype", self.dtype());
  const MemoryFormat format = format_of(call);
  const bool keeps_format =
      format == MemoryFormat::Preserve || format == suggested_format(call.guards(), self.layout());
  if (dtype == self.dtype() && !call.flag("copy") && keeps_format) return self;
  return make_like(self, convert(self.value(), dtype), format);
}

Tensor lower_clone(Call& call) {
  const Tensor self = call.tensor("self");
  return make_like(self, self.value(), format_of(call));
}

Tensor lower_contiguous(Call& call) {
  const Tensor self = call.tensor("self");
  const MemoryFormat format = format_of(call, MemoryFormat::Contiguous);
  if (format == MemoryFormat::Preserve) throw NotLowered("it preserves the format");
  return is_contiguous(call.guards(), self.layout(), format)
             ? self
             : make_like(self, self.value(), format);
}

template <bool Layout::* Bit>
Tensor lower_resolve(Call& call) {
  const Tensor self = call.tensor("self");
  return self.layout().*Bit ? make_like(self, self.value()) : self;
}

Tensor lower_copy(Call& call) {
  const Tensor self = call.tensor("self");
  const Value source = convert(call.operand("src").value(), self.dtype());
  return make_like(self, broadcast_to(call.guards(), source, self.sizes()));
}

Tensor lower_fill(Call& call) {
  const Tensor self = call.tensor("self");
  const Tensor value = call.has("value") ? call.operand("value") : call.number("value", 0);
  require(value.rank() == 0, "its value must have no dimension");
  return make_like(self, filled(self.layout().type(), value));
}

constexpr Lowering table[] = {
    {"tensor", "data * dtype", lower_tensor},
    {"scalar_tensor", "s * dtype", lower_scalar_tensor},
    {"full", "size fill_value * dtype", lower_full},
    {"zeros", "size * dtype", lower_constant<0>},
    {"ones", "size * dtype", lower_constant<1>},
    {"full_like", "self fill_value * dtype memory_format", lower_like<0>, no_gradient},
    {"zeros_like", "self * dtype memory_format", lower_like<0>, no_gradient},
    {"ones_like", "self * dtype memory_format", lower_like<1>, no_gradient},
    {"arange", "start end step * dtype", lower_arange},
    {"new_full", "self size fill_value * dtype", lower_new<0>, no_gradient},
    {"new_zeros", "self size * dtype", lower_new<0>, no_gradient},
    {"new_ones", "self size * dtype", lower_new<1>, no_gradient},
    {"eye", "n m * dtype", lower_eye},
    {"linspace", "start end steps * dtype", lower_linspace},
    {"to", "self dtype non_blocking copy memory_format", lower_to},
    {"clone", "self * memory_format", lower_clone},
    {"contiguous", "self * memory_format", lower_contiguous},
    {"resolve_conj", "self", lower_resolve<&Layout::conj>},
    {"resolve_neg", "self", lower_resolve<&Layout::neg>},
    {"copy", "self src non_blocking", lower_copy, "", Overlaps::None},
    {"fill", "self value", lower_fill, "", Overlaps::Any},
    {"zero", "self", lower_fill, "", Overlaps::Any},
};

}  // namespace

std::span<const Lowering> creation_lowerings() { return table; }

}  // namespace conformance::compiler::frontend
