#include "backends/compiler/cuda/calls.h"

#include <bit>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "backends/compiler/cuda/expressions.h"
#include "backends/compiler/cuda/mapping.h"
#include "backends/compiler/loops/sizes.h"
#include "program/tensor.h"

namespace conformance::compiler::cuda {
namespace {

constexpr std::int64_t tile = 64;

/// A function of the library, and the types of its parameters.
std::pair<std::string_view, std::vector<std::string>> signature_of(const loops::Call& call) {
  const std::string type = type_name(call.operands[0].type.dtype);
  const std::string read = "const " + type + "*";
  const auto with_numbers = [](std::vector<std::string> pointers, std::size_t count) {
    pointers.insert(pointers.end(), count, "int64");
    return pointers;
  };
  switch (call.primitive) {
    case Primitive::Matmul: return {"matmul", with_numbers({read, read, type + "*"}, 9)};
    case Primitive::Fft: return {"fft_stage", with_numbers({read, type + "*"}, 5)};
    case Primitive::Argsort:
      return {"merge_pass", with_numbers({read, "const int64*", "int64*"}, 4)};
    default: return {name_of(call.primitive), with_numbers({read, type + "*"}, 2)};
  }
}

/// Fours first, as they halve the passes that twos would take.
Shape radices_of(std::int64_t length) {
  Shape radices;
  for (; length % 4 == 0; length /= 4) radices.push_back(4);
  for (std::int64_t factor = 2; factor * factor <= length; ++factor) {
    for (; length % factor == 0; length /= factor) radices.push_back(factor);
  }
  if (length > 1 || radices.empty()) radices.push_back(length);
  return radices;
}

}  // namespace

std::string emit_call(const std::string& name, const loops::Call& call) {
  auto [function, parameters] = signature_of(call);
  std::vector<std::string> arguments;
  for (std::string& parameter : parameters) {
    arguments.push_back(fmt::format("a{}", arguments.size()));
    parameter += " " + arguments.back();
  }
  return fmt::format(
      "extern \"C\" __global__ void __launch_bounds__({}) {}({}) {{\n  {}({});\n}}\n", block_size,
      name, fmt::join(parameters, ", "), function, fmt::join(arguments, ", "));
}

void launch_call(const std::string& name, const loops::Call& call, std::span<const Address> buffers,
                 std::span<const std::int64_t> symbols, Device& device, Module& module) {
  const auto bind = [&](const loops::Call::Argument& argument) {
    const auto& [type, view] = argument;
    const std::int64_t skipped = view.offset.evaluate(symbols) * size_of(real_dtype(type.dtype));
    Operand array{buffers[view.buffer] + skipped, type.dtype, evaluate(type.sizes, symbols),
                  evaluate(view.strides, symbols)};
    for (std::int64_t& stride : array.strides) stride /= loops::parts_of(type.dtype);
    return array;
  };
  const Operand first = bind(call.operands[0]);
  const Operand result = bind(call.result);
  const std::int64_t count = element_count(result.sizes);
  const std::int64_t length = result.sizes.back();
  if (count == 0) return;
  if (call.primitive == Primitive::Matmul) {
    const Operand second = bind(call.operands[1]);
    if (device.multiply(first, second, result)) return;
    const std::int64_t rows = result.sizes[1];
    Shape arguments{first.address, second.address, result.address, rows, first.sizes[2], length};
    for (const Operand& factor : {first, second})
      arguments.insert(arguments.end(), factor.strides.begin(), factor.strides.end());
    const std::int64_t tiles = loops::divide_up(rows, tile) * loops::divide_up(length, tile);
    return module.launch({name, result.sizes[0] * tiles, 1, block_size, arguments});
  }
  if (is_factorization(call.primitive)) {
    const Shape arguments{first.address, result.address, first.sizes[1], first.sizes[2]};
    const int threads = static_cast<int>(std::min<std::int64_t>(length, block_size));
    return module.launch({name, result.sizes[0], 1, threads, arguments});
  }
  if (call.primitive == Primitive::Fft && device.transform(first, call.transform.direction, result))
    return;

  // Passes go back and forth between the result and spare memory, so that the last ends in the
  // result.
  const Device::Allocation spare = device.allocate(count * size_of(call.result.type.dtype));
  const auto target = [&](std::size_t passes_left) {
    return passes_left % 2 == 1 ? result.address : *spare;
  };
  const auto pass = [&](Shape arguments) {
    module.launch({name, loops::divide_up(count, block_size), 1,
                   static_cast<int>(std::min<std::int64_t>(count, block_size)),
                   std::move(arguments)});
  };
  const bool forward = call.transform.direction == Direction::Forward;
  if (call.primitive == Primitive::Fft) {
    const Shape radices = radices_of(length);
    std::size_t left = radices.size();
    for (std::int64_t done = 1; const std::int64_t radix : radices) {
      pass({left == radices.size() ? first.address : target(left + 1), target(left), count, length,
            done, radix, forward ? -1 : 1});
      done *= radix;
      --left;
    }
    return;
  }
  std::size_t left = std::max<std::size_t>(std::bit_width<std::uint64_t>(length - 1), 1);
  for (std::int64_t run = 1; left > 0; run *= 2, --left) {
    pass({first.address, target(left + 1), target(left), count, length, run, forward ? 0 : 1});
  }
}

}  // namespace conformance::compiler::cuda
