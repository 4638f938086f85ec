#include "backends/compiler/worker/xla.h"

#include <cstring>
#include <numeric>

#include <nlohmann/json.hpp>

#include "backends/compiler/errors.h"
#include "backends/compiler/interpreter/interpreter.h"
#include "backends/compiler/stablehlo/export.h"
#include "backends/serve.h"
#include "program/json/results.h"
#include "program/json/values.h"

namespace conformance::compiler {
namespace {

using Symbols = std::span<const std::int64_t>;

/// Calls `copy` with each element's byte offsets: in row-major order, and by its strides.
void for_each_element(const Type& type, const Sizes& strides, Symbols symbols, const auto& copy) {
  const Shape sizes = evaluate(type.sizes, symbols);
  const Shape steps = evaluate(strides, symbols);
  for (std::int64_t position = 0; position < element_count(sizes); ++position) {
    const Shape index = unravel(position, sizes);
    const auto offset =
        std::inner_product(index.begin(), index.end(), steps.begin(), std::int64_t{0});
    copy(position * size_of(type.dtype), offset * size_of(type.dtype));
  }
}

Json pack(const Type& type, const Sizes& strides, Symbols symbols, const void* memory) {
  const Shape sizes = evaluate(type.sizes, symbols);
  DenseTensor dense{sizes, Elements(type.dtype, element_count(sizes))};
  for_each_element(type, strides, symbols, [&](std::int64_t to, std::int64_t from) {
    std::memcpy(dense.data.bytes().data() + to, static_cast<const std::byte*>(memory) + from,
                size_of(type.dtype));
  });
  return to_json(dense, DataStyle::Packed);
}

class PeerExecutable : public Executable {
 public:
  explicit PeerExecutable(Graph graph) : graph_(std::move(graph)) {}

  void run(std::span<const void* const> inputs, std::span<void* const> outputs,
           Symbols symbols) const override {
    Json request = {{"module", stablehlo::export_module(graph_, symbols)},
                    {"inputs", Json::array()}};
    for (std::size_t index = 0; index < inputs.size(); ++index) {
      const auto& [type, strides] = graph_.inputs[index];
      request["inputs"].push_back(pack(type, strides, symbols, inputs[index]));
    }
    send_message(request);
    const JsonNode reply = receive_message().value();
    if (const auto raised = reply.find("raised")) throw TargetFailure{read_failure(*raised)};
    if (reply.flag("explain")) explain(inputs, outputs, symbols);
    const std::vector<DenseTensor> results = reply.map("outputs", read_dense_tensor);
    for (std::size_t index = 0; index < outputs.size(); ++index) {
      const auto& [node, strides] = graph_.outputs[index];
      const Type& type = graph_[node].type;
      const std::span<const std::byte> bytes = results.at(index).data.bytes();
      if (bytes.size() < product(type.sizes).evaluate(symbols) * size_of(type.dtype))
        throw TargetFailure{{"ShortOutput", "an output is smaller than its type in the module"}};
      for_each_element(type, strides, symbols, [&](std::int64_t from, std::int64_t to) {
        std::memcpy(static_cast<std::byte*>(outputs[index]) + to, bytes.data() + from,
                    size_of(type.dtype));
      });
    }
  }

 private:
  void explain(std::span<const void* const> inputs, std::span<void* const> outputs,
               Symbols symbols) const {
    interpreted(graph_)->run(inputs, outputs, symbols);
    Json expected = Json::array();
    for (std::size_t index = 0; index < outputs.size(); ++index) {
      const auto& [node, strides] = graph_.outputs[index];
      expected.push_back(pack(graph_[node].type, strides, symbols, outputs[index]));
    }
    send_message({{"expected", expected}});
  }

  Graph graph_;
};

class ModulePrinter : public Executable {
 public:
  ModulePrinter(Graph graph, std::function<void(std::string_view)> print)
      : graph_(std::move(graph)), print_(std::move(print)) {}

  void run(std::span<const void* const> inputs, std::span<void* const> outputs,
           Symbols symbols) const override {
    print_(stablehlo::export_module(graph_, symbols));
    interpreted(graph_)->run(inputs, outputs, symbols);
  }

 private:
  Graph graph_;
  std::function<void(std::string_view)> print_;
};

}  // namespace

void run_on_peer(Options& options) {
  options.external = [](Graph graph) { return std::make_unique<PeerExecutable>(std::move(graph)); };
}

void print_stablehlo(Options& options) {
  options.external = [print = options.print, first = std::make_shared<bool>(true)](Graph graph) {
    return std::make_unique<ModulePrinter>(std::move(graph), [=](std::string_view module) {
      // MLIR's tools split a file into modules at this line.
      if (!std::exchange(*first, false)) print("\n// -----\n\n");
      print(module);
    });
  };
}

}  // namespace conformance::compiler
