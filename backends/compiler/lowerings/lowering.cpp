#include "backends/compiler/lowerings/lowering.h"

#include <algorithm>
#include <map>
#include <string>

#include "program/overloaded.h"

namespace conformance::compiler::frontend {
namespace {

/// Other names of operators, each as `alias=name`.
constexpr std::string_view aliases =
    "det=linalg.det nll_loss_nd=nll_loss special.digamma=digamma inverse=linalg.inv "
    "slogdet=linalg.slogdet alpha_dropout=dropout feature_dropout=dropout "
    "feature_alpha_dropout=dropout special.erfinv=erfinv special.gammaln=lgamma "
    "absolute=abs arccos=acos arccosh=acosh arcsin=asin arcsinh=asinh arctan=atan arctan2=atan2 "
    "arctanh=atanh adjoint=mH broadcast_to=expand clip=clamp concat=cat concatenate=cat _conj=conj "
    "divide=div fix=trunc ger=outer greater=gt greater_equal=ge less=lt less_equal=le "
    "linalg.matmul=matmul moveaxis=movedim multiply=mul negative=neg not_equal=ne "
    "row_stack=vstack special.erf=erf special.erfc=erfc special.i0=i0 special.exp2=exp2 "
    "special.expit=sigmoid "
    "special.expm1=expm1 special.log1p=log1p special.logit=logit special.round=round "
    "special.log_softmax=log_softmax special.logsumexp=logsumexp special.sinc=sinc "
    "special.softmax=softmax special.xlogy=xlogy split_with_sizes=split subtract=sub "
    "swapaxes=transpose swapdims=transpose true_divide=div";

std::string aten_name(std::string_view name) {
  std::string text(name);
  std::ranges::replace(text, '.', '_');
  return text;
}

}  // namespace

const Lowering* find_lowering(std::string_view name) {
  static const auto by_name = [] {
    std::map<std::string, const Lowering*> rows;
    for (const std::span<const Lowering> table : {arithmetic_lowerings(),
                                                  elementary_lowerings(),
                                                  comparison_lowerings(),
                                                  creation_lowerings(),
                                                  view_lowerings(),
                                                  movement_lowerings(),
                                                  indexing_lowerings(),
                                                  advanced_indexing_lowerings(),
                                                  reduction_lowerings(),
                                                  product_lowerings(),
                                                  einsum_lowerings(),
                                                  fourier_lowerings(),
                                                  neural_lowerings(),
                                                  activation_lowerings(),
                                                  bitwise_lowerings(),
                                                  special_lowerings(),
                                                  loss_lowerings(),
                                                  normalization_lowerings(),
                                                  convolution_lowerings(),
                                                  pooling_lowerings(),
                                                  ranking_lowerings(),
                                                  statistic_lowerings(),
                                                  composite_view_lowerings(),
                                                  composite_shape_lowerings(),
                                                  composite_product_lowerings(),
                                                  composite_indexing_lowerings(),
                                                  foreach_lowerings(),
                                                  fitted_lowerings(),
                                                  linear_algebra_lowerings(),
                                                  selection_lowerings()}) {
      for (const Lowering& row : table) rows.emplace(aten_name(row.name), &row);
    }
    for (const std::string_view pair : words(aliases)) {
      const std::vector<std::string_view> names = words(pair, '=');
      rows.emplace(aten_name(names[0]), rows.at(aten_name(names[1])));
    }
    return rows;
  }();
  const auto found = by_name.find(aten_name(name));
  return found == by_name.end() ? nullptr : found->second;
}

Tensors apply(const Lowering& lowering, Call& call) {
  return std::visit(Overloaded{[&](Tensor (*one)(Call&)) { return Tensors{one(call)}; },
                               [&](Tensors (*several)(Call&)) { return several(call); }},
                    lowering.function);
}

}  // namespace conformance::compiler::frontend
