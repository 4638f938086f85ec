#include "reports/script/data.h"

#include <algorithm>
#include <cmath>
#include <set>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "program/python/literals.h"
#include "reports/script/baseline.h"

namespace conformance::script {
namespace {

/// The width that is left inside `def run(...)`.
constexpr std::size_t body_width = line_width - 4;

std::string shape_tuple(const Shape& shape) {
  Lines items;
  for (const std::int64_t size : shape) items.push_back(std::to_string(size));
  return python_tuple(items);
}

/// Whether literals give these very bytes. They lack a NaN's sign and payload.
bool has_literals(const Elements& data) {
  const auto plain = [](double part) { return std::isnan(part) ? std::nan("") : part; };
  Elements copy(data.dtype(), data.size());
  for (std::int64_t index = 0; index < data.size(); ++index) {
    const Scalar value = data.get(index);
    const std::complex parts(plain(value.to_complex().real()), plain(value.to_complex().imag()));
    copy.set(index, is_inexact(data.dtype()) ? parts : value);
  }
  return copy == data;
}

bool is_uniform(const Elements& data) {
  for (std::int64_t index = 1; index < data.size(); ++index) {
    if (data.get(index) != data.get(0)) return false;
  }
  return true;
}

/// The elements from `first` on as nested lists of `sizes`, in lines of at most `width`.
Lines nested_lists(const Elements& data, std::span<const std::int64_t> sizes, std::int64_t first,
                   std::size_t width) {
  if (sizes.empty()) return {python_number(data.get(first), data.dtype())};
  const std::int64_t step = element_count({sizes.begin() + 1, sizes.end()});
  const std::size_t inner_width = std::max<std::size_t>(width, 44) - 4;
  Lines rows;
  bool may_join = false;
  for (std::int64_t index = 0; index < sizes[0]; ++index) {
    Lines item = nested_lists(data, sizes.subspan(1), first + index * step, inner_width);
    item.back() += ',';
    if (may_join && item.size() == 1 && rows.back().size() + item[0].size() < inner_width) {
      rows.back() += ' ' + item[0];
    } else {
      append(rows, item);
    }
    may_join = item.size() == 1;
  }
  if (rows.size() == 1) return {'[' + rows[0].substr(0, rows[0].size() - 1) + ']'};
  Lines lines = indented(rows);
  lines.insert(lines.begin(), "[");
  lines.emplace_back("]");
  return lines;
}

Lines hexadecimal(const Elements& data) {
  constexpr std::size_t bytes_per_line = 40;
  Lines lines;
  for (std::size_t start = 0; start < data.bytes().size(); start += bytes_per_line) {
    const auto rest = data.bytes().subspan(start);
    lines.push_back(fmt::format(R"("{:02x}")",
                                fmt::join(rest.first(std::min(rest.size(), bytes_per_line)), "")));
  }
  return lines;
}

/// An expression for a new contiguous tensor that owns its memory.
Lines new_tensor(const Elements& data, const Shape& sizes, bool requires_grad) {
  const std::string dtype = "dtype=" + python_dtype(data.dtype());
  const std::string options = dtype + (requires_grad ? ", requires_grad=True" : "");
  const std::string shape = shape_tuple(sizes);
  if (data.size() == 0) return {fmt::format("torch.empty({}, {})", shape, options)};
  if (!has_literals(data)) {
    // A buffer is on the CPU, whatever the default device.
    Lines lines = {
        fmt::format("torch.empty({}, {}).copy_(torch.frombuffer(bytearray.fromhex(", shape, dtype)};
    append(lines, indented(hexadecimal(data)));
    lines.push_back(
        fmt::format("), {}).view({})){}", dtype, shape, requires_grad ? ".requires_grad_()" : ""));
    return lines;
  }
  if (!sizes.empty() && is_uniform(data)) {
    const Scalar value = data.get(0);
    if (value == round_to(data.dtype(), 0)) {
      return {fmt::format("torch.zeros({}, {})", shape, options)};
    }
    if (value == round_to(data.dtype(), 1)) {
      return {fmt::format("torch.ones({}, {})", shape, options)};
    }
    if (data.size() > 2) {
      return {fmt::format("torch.full({}, {}, {})", shape, python_number(value), options)};
    }
  }
  Lines lines = nested_lists(data, sizes, 0, body_width);
  constexpr std::size_t room_for_name = 24;
  if (lines.size() == 1 && lines[0].size() + options.size() + room_for_name > body_width) {
    return {"torch.tensor(", "    " + lines[0] + ",", "    " + options + ",", ")"};
  }
  lines.front().insert(0, "torch.tensor(");
  lines.back() += fmt::format(", {})", options);
  return lines;
}

/// Whether the tensor is the only view of its storage, and all of it, in order.
bool is_plain(const Program& program, const Tensor& tensor) {
  const Elements& data = program.storage(tensor.storage).data;
  return std::ranges::count(program.tensors, tensor.storage, &Tensor::storage) == 1 &&
         tensor.dtype == data.dtype() && tensor.offset == 0 &&
         element_count(tensor.sizes) == data.size() &&
         tensor.strides == contiguous_strides(tensor.sizes);
}

bool is_parameter(const Program& program, const Tensor& tensor) {
  const auto binds = [&](const State& state, const Argument& value) {
    return state.kind == StateKind::Parameter && value == variable(tensor.name);
  };
  return std::ranges::any_of(program.state,
                             [&](const State& state) { return binds(state, state.initial); }) ||
         std::ranges::any_of(program.steps, [&](const Step& step) {
           const auto* set = step.as<SetState>();
           return set && binds(*find_named(program.state, set->state), set->value);
         });
}

std::string view(const Tensor& tensor, const Storage& storage) {
  std::string text = storage.name;
  if (tensor.dtype != storage.data.dtype()) {
    const std::size_t spare =
        storage.data.bytes().size() % size_of(tensor.dtype) / size_of(storage.data.dtype());
    if (spare > 0) text += fmt::format("[:-{}]", spare);
    text += fmt::format(".view({})", python_dtype(tensor.dtype));
  }
  return fmt::format("{}.as_strided({}, {}{})", text, shape_tuple(tensor.sizes),
                     shape_tuple(tensor.strides),
                     tensor.offset == 0 ? "" : fmt::format(", {}", tensor.offset));
}

Lines surrounded(std::string_view before, Lines expression, std::string_view after) {
  expression.front().insert(0, before);
  expression.back() += after;
  return expression;
}

/// The names of the script's functions that data goes through.
struct Helpers {
  std::string spread;
  std::string cast;
};

Lines cast_tensor(const Storage& storage, const Shape& sizes, bool requires_grad,
                  const Helpers& helpers) {
  const DType dtype = storage.data.dtype();
  Lines lines;
  if (is_spread(storage)) {
    const auto& [seed, low, high] = *storage.spread;
    lines = {fmt::format("{}({}, {}, seed={}, low={}, high={}){}", helpers.spread,
                         shape_tuple(sizes), python_dtype(dtype), seed, low, high,
                         requires_grad ? ".requires_grad_()" : "")};
  } else {
    lines = new_tensor(storage.data, sizes, requires_grad);
  }
  if (helpers.cast.empty() || !is_narrow(dtype)) return lines;
  return surrounded(helpers.cast + "(", lines, ")");
}

Lines tensor_expression(const Program& program, const Tensor& tensor, const Helpers& helpers) {
  const Storage& storage = program.storage(tensor.storage);
  const bool parameter = is_parameter(program, tensor);
  const bool plain = is_plain(program, tensor);
  if (plain && !tensor.conj && !tensor.neg && !parameter) {
    return cast_tensor(storage, tensor.sizes, tensor.requires_grad, helpers);
  }
  Lines lines =
      plain ? cast_tensor(storage, tensor.sizes, false, helpers) : Lines{view(tensor, storage)};
  if (tensor.conj) lines.back() += ".conj()";
  if (tensor.neg) lines = surrounded("torch._neg_view(", lines, ")");
  if (parameter) {
    return surrounded("torch.nn.Parameter(", lines,
                      tensor.requires_grad ? ")" : ", requires_grad=False)");
  }
  if (tensor.requires_grad) lines.back() += ".detach().requires_grad_()";
  return lines;
}

}  // namespace

Lines define_spread(const Program& program, const Script& script) {
  if (std::ranges::none_of(program.storages, is_spread)) return {};
  return {fmt::format("def {}(sizes, dtype, seed, low, high):", script.name("spread")),
          "    mixed = seed + torch.arange(torch.Size(sizes).numel() * (1 + dtype.is_complex))",
          "    for _ in (1, 2, 3):",
          "        mixed = mixed * 2654435761 % 2**24",
          "        mixed ^= mixed >> 12",
          "    values = (low + (high - low) * mixed.double() / 2**24).float()",
          "    if dtype.is_complex:",
          "        values = torch.complex(values[::2], values[1::2])",
          "    elif not dtype.is_floating_point:",
          "        values = values.floor().long()",
          "    return values.view(sizes).to(dtype, copy=True)"};
}

Lines create_tensors(const Program& program, const Script& script, const std::string& cast) {
  const Helpers helpers{script.name("spread"), cast};
  Lines lines;
  std::set<std::string> created;
  for (const Tensor& tensor : program.tensors) {
    if (!is_plain(program, tensor) && created.insert(tensor.storage).second) {
      const Storage& storage = program.storage(tensor.storage);
      const Lines flat = cast_tensor(storage, {storage.data.size()}, false, helpers);
      append(lines, surrounded(tensor.storage + " = ", flat, ""));
    }
    append(lines, surrounded(tensor.name + " = ", tensor_expression(program, tensor, helpers), ""));
  }
  return lines;
}

std::string storage_variable(const Program& program, const Storage& storage) {
  const Tensor& tensor = *std::ranges::find(program.tensors, storage.name, &Tensor::storage);
  return is_plain(program, tensor) ? tensor.name : storage.name;
}

}  // namespace conformance::script
