#include "oracles/envelope/kernel_table.h"

#include <algorithm>
#include <map>
#include <ranges>
#include <string>

#include "program/catalogue.h"
#include "program/error.h"

namespace conformance::envelope {
namespace {

using enum Arithmetic;
using enum Reach;

constexpr KernelTraits sum_of(Terms terms, Reach reach) {
  return {.arithmetic = Sum, .reach = reach, .terms = terms};
}

/// The kernels that no written row of the catalogue names: those that operators and their gradients
/// are made of, and those of derived rows.
constexpr struct {
  KernelTraits traits;
  std::string_view names;
} groups[] = {
    {{View},
     "_unsafe_view unsafe_split unsafe_split_with_sizes lift resize resize_as set "
     "_efficientzerotensor is_same_size _has_same_storage_numel _assert_tensor_metadata"},
    {{Open}, "_unsafe_index _unsafe_index_put native_dropout native_dropout_backward"},

    {{Move, Element}, "_to_copy lift_fresh_copy"},
    {{Move, Element, true}, "new_zeros new_ones new_full"},
    {{Move, LikeNan},
     "block_diag constant_pad_nd reflection_pad1d reflection_pad2d reflection_pad3d "
     "replication_pad1d replication_pad2d replication_pad3d channel_shuffle im2col _index_put_impl "
     "put as_strided_scatter slice_backward select_backward diagonal_backward "
     "masked_scatter_backward upsample_nearest1d upsample_nearest2d upsample_nearest3d"},

    {{Exact, Element}, "_conj_physical __lshift__ __rshift__ __ilshift__ __irshift__"},
    {{Exact, All}, "nonzero_static searchsorted bucketize"},
    {{Selection, Element},
     "threshold_backward hardtanh_backward hardshrink_backward softshrink_backward"},
    {{Matching, All}, "isin _unique _unique2 unique_consecutive unique_dim"},
    {{Ranking, LikeNan}, "max_pool2d_with_indices max_pool3d_with_indices"},
    {{Ranking, All},
     "nanmedian adaptive_max_pool2d adaptive_max_pool3d fractional_max_pool2d "
     "fractional_max_pool3d"},

    {{Rounded, Element}, "leaky_relu_backward"},
    {sum_of(Terms::Unknown, LikeNan), "_adaptive_avg_pool2d"},
    {sum_of(Terms::Unknown, All), "convolution"},
    {sum_of(Terms::Scattered, LikeNan),
     "avg_pool3d col2im unfold_backward embedding_dense_backward"},
    {sum_of(Terms::Scattered, All),
     "convolution_backward avg_pool2d_backward max_pool2d_with_indices_backward "
     "reflection_pad1d_backward reflection_pad2d_backward replication_pad1d_backward "
     "replication_pad2d_backward"},

    {{Conditioned, Element}, "softplus_backward log_sigmoid_forward log_sigmoid_backward"},
    {{Conditioned, LikeNan}, "_softmax mse_loss_backward"},
    {{Conditioned, All}, "norm"},
    {{Logarithm, LikeNan}, "_log_softmax"},
    {{Composite, Element}, "elu_backward gelu_backward hardsigmoid_backward hardswish_backward"},
    {{Composite, LikeNan}, "_fft_c2c _fft_r2c _softmax_backward_data _log_softmax_backward_data"},
    {{.arithmetic = Composite, .reach = LikeNan, .terms = Terms::Deviations},
     "native_layer_norm native_batch_norm _native_batch_norm_legit _batch_norm_with_update "
     "native_group_norm"},
    {{Composite, LikeNan}, "_native_batch_norm_legit_no_training"},
    {{Composite, All},
     "_scaled_dot_product_flash_attention_for_cpu "
     "_scaled_dot_product_flash_attention_for_cpu_backward"},
    {{Factorization, All}, "cholesky cholesky_solve cholesky_inverse triangular_solve"},

    {{Matching, All, false, 0b10}, "mode"},
    {{Factorization, All, false, 0b101}, "_linalg_svd"},
    {{Factorization, All, false, 0b10}, "_linalg_eigh"},
    {{Factorization, All, false, all_results},
     "linalg_eig linalg_eigvals _linalg_eigvals linalg_qr geqrf"},
    {{Move, All, true, all_results},
     "empty empty_strided empty_permuted empty_like new_empty new_empty_strided"},
    // These keep any one of several writes to one place.
    {{Move, All, false, all_results}, "max_unpool2d max_unpool3d"},
};

using Table = std::map<std::string, KernelTraits, std::less<>>;

/// As `bridge::Kernel::name` gives it, which is the same for an in-place form.
std::string kernel_name(const Operator& row) {
  std::string name(row.name);
  std::ranges::replace(name, '.', '_');
  if (name.ends_with('_')) name.pop_back();
  return name;
}

Table join_groups_and_catalogue() {
  Table table;
  for (const auto& group : groups) {
    for (const auto name : std::views::split(group.names, ' ')) {
      table.emplace(std::string(name.begin(), name.end()), group.traits);
    }
  }
  for (const Operator& row : catalogue()) {
    if (row.family == Family::Sampled) continue;
    const std::string name = kernel_name(row);
    if (table.contains(name)) {
      throw InternalError("the traits of the kernel '" + name + "' belong in its catalogue row");
    }
    if (row.kernel) table.emplace(name, *row.kernel);
  }
  return table;
}

}  // namespace

KernelTraits kernel_traits(std::string_view name, bool tagged_pointwise) {
  static const Table listed = join_groups_and_catalogue();
  if (const auto found = listed.find(name); found != listed.end()) return found->second;
  if (name.starts_with("_foreach_")) return {Open};
  if (name.ends_with("_copy")) return {Move, LikeNan};
  if (name.find("linalg_") != name.npos) return {Factorization, All};
  return {Composite, tagged_pointwise ? Element : All};
}

}  // namespace conformance::envelope
