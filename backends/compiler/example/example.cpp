// Compiles power(z, gain) = sum(|z * gain|^2), and calls it and its backward.

#include <complex>
#include <iostream>

#include "backends/compiler/compiler.h"

using namespace conformance;
using namespace std::complex_literals;

int main() {
  compiler::CompiledFunction power({.name = "power",
                                    .parameters = {"z", "gain"},
                                    .body = {{{"y"}, "mul", {variable("z"), variable("gain")}},
                                             {{"size"}, "abs", {variable("y")}},
                                             {{"energy"}, "square", {variable("size")}},
                                             {{"total"}, "sum", {variable("energy")}}},
                                    .returns = {"total"}});

  compiler::Array z = compiler::allocate(DType::Complex64, {2}, {1});
  z.requires_grad = true;
  auto* data = reinterpret_cast<std::complex<float>*>(z.mutable_data());
  data[0] = {3, 4};
  data[1] = {0, 1};

  const compiler::CallResult result = power({{"z", &z}, {"gain", Scalar(2i)}});
  const auto& total = std::get<compiler::Array>(result.outputs[0]);
  std::cout << "power " << compiler::read_values(total).data.get(0).to_double() << '\n';

  const compiler::Array one =
      compiler::make_array({{}, {DType::Float32, std::vector<Scalar>{1.0}}});
  const compiler::Array gradient = result.backward({&one}).at(&z);
  std::cout << "gradient " << compiler::read_values(gradient).data.get(0).to_complex() << '\n';
}
