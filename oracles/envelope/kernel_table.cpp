#include "oracles/envelope/kernel_table.h"

#include <ranges>
#include <unordered_map>

namespace conformance::envelope {
namespace {

using enum Arithmetic;
using enum Reach;

constexpr KernelTraits sum_of(Terms terms, Reach reach) {
  return {.arithmetic = Sum, .reach = reach, .terms = terms};
}

constexpr struct {
  KernelTraits traits;
  std::string_view names;
} groups[] = {
    {{View},
     "_unsafe_view unsafe_split unsafe_split_with_sizes lift resize resize_as set "
     "_efficientzerotensor is_same_size _has_same_storage_numel _assert_tensor_metadata"},
    {{Open}, "rsub _unsafe_index _unsafe_index_put native_dropout native_dropout_backward"},

    {{Move, Element}, "clone _to_copy complex lift_fresh_copy"},
    {{Move, Element, true},
     "copy fill zero zeros ones full scalar_tensor zeros_like ones_like full_like new_zeros "
     "new_ones new_full"},
    {{Move, Choice}, "where masked_fill"},
    {{Move, LikeNan},
     "cat stack flip roll rot90 repeat tril triu eye diag_embed block_diag constant_pad_nd "
     "reflection_pad1d reflection_pad2d reflection_pad3d replication_pad1d replication_pad2d "
     "replication_pad3d pixel_shuffle pixel_unshuffle channel_shuffle im2col embedding index "
     "index_select gather take masked_select index_put _index_put_impl index_copy index_fill put "
     "scatter masked_scatter slice_scatter select_scatter diagonal_scatter as_strided_scatter "
     "slice_backward select_backward diagonal_backward masked_scatter_backward upsample_nearest1d "
     "upsample_nearest2d upsample_nearest3d"},

    {{Exact, Element},
     "neg abs conj_physical _conj_physical floor ceil round trunc copysign signbit isnan isinf "
     "isposinf isneginf logical_and logical_or logical_xor logical_not bitwise_and bitwise_or "
     "bitwise_xor bitwise_not bitwise_left_shift bitwise_right_shift __lshift__ __rshift__ "
     "__ilshift__ __irshift__ gcd lcm"},
    {{Exact, All}, "any all count_nonzero nonzero nonzero_static searchsorted bucketize"},
    {{Selection, Element},
     "sign sgn frac relu maximum minimum fmax fmin clamp clamp_min clamp_max hardtanh threshold "
     "hardshrink heaviside nan_to_num threshold_backward hardtanh_backward hardshrink_backward "
     "softshrink_backward"},
    {{Selection, LikeNan}, "amax amin aminmax"},
    {{Comparison, Element}, "eq ne lt le gt ge"},
    {{Matching, All}, "isin _unique _unique2 unique_consecutive unique_dim"},
    {{Ranking, LikeNan}, "max min cummax cummin max_pool2d_with_indices max_pool3d_with_indices"},
    {{Ranking, All},
     "argmax argmin sort topk kthvalue median nanmedian adaptive_max_pool2d adaptive_max_pool3d"},

    {{Rounded, Element},
     "mul div reciprocal sqrt rsqrt exp expm1 log log2 log10 log1p sin cos tan sinh cosh tanh asin "
     "acos atan asinh acosh atanh atan2 hypot angle polar deg2rad rad2deg leaky_relu "
     "leaky_relu_backward"},
    {{Power, Element}, "pow"},
    {{Sum, Element}, "add sub addcmul addcdiv"},
    {sum_of(Terms::Listed, LikeNan), "sum mean cumsum"},
    {sum_of(Terms::Listed, All), "nansum"},
    {sum_of(Terms::Products, LikeNan), "dot vdot mv mm bmm addmm addmv baddbmm"},
    {sum_of(Terms::Unknown, LikeNan), "avg_pool2d _adaptive_avg_pool2d"},
    {sum_of(Terms::Unknown, All), "convolution"},
    {sum_of(Terms::Scattered, LikeNan),
     "trace addr addbmm index_add scatter_add avg_pool3d col2im unfold_backward "
     "embedding_dense_backward"},
    {sum_of(Terms::Scattered, All),
     "convolution_backward avg_pool2d_backward max_pool2d_with_indices_backward "
     "reflection_pad1d_backward reflection_pad2d_backward replication_pad1d_backward "
     "replication_pad2d_backward"},
    {{Product, LikeNan}, "prod cumprod"},

    {{Conditioned, Element},
     "exp2 ldexp sigmoid silu mish erf erfc softplus softplus_backward log_sigmoid_forward "
     "log_sigmoid_backward logaddexp logaddexp2"},
    {{Conditioned, LikeNan}, "_softmax mse_loss mse_loss_backward"},
    {{.arithmetic = Conditioned, .reach = LikeNan, .terms = Terms::Deviations},
     "var std var_mean std_mean"},
    {{Conditioned, All}, "linalg_vector_norm norm dist smooth_l1_loss huber_loss"},
    {{Logarithm, LikeNan}, "_log_softmax logsumexp"},
    {{Composite, Element},
     "floor_divide remainder fmod xlogy elu gelu hardsigmoid hardswish softshrink "
     "elu_backward gelu_backward hardsigmoid_backward hardswish_backward"},
    {{Composite, LikeNan},
     "_fft_c2c _fft_r2c _softmax_backward_data _log_softmax_backward_data linalg_cross"},
    {{.arithmetic = Composite, .reach = LikeNan, .terms = Terms::Deviations},
     "native_layer_norm native_batch_norm _native_batch_norm_legit native_group_norm"},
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

const std::unordered_map<std::string_view, KernelTraits>& listed_traits() {
  static const auto table = [] {
    std::unordered_map<std::string_view, KernelTraits> traits;
    for (const auto& group : groups) {
      for (const auto name : std::views::split(group.names, ' ')) {
        traits.emplace(std::string_view(name.begin(), name.end()), group.traits);
      }
    }
    return traits;
  }();
  return table;
}

}  // namespace

KernelTraits kernel_traits(std::string_view name, bool tagged_pointwise) {
  if (const auto found = listed_traits().find(name); found != listed_traits().end()) {
    return found->second;
  }
  if (name.starts_with("_foreach_")) return {Open};
  if (name.ends_with("_copy")) return {Move, LikeNan};
  if (name.find("linalg_") != name.npos) return {Factorization, All};
  return {Composite, tagged_pointwise ? Element : All};
}

}  // namespace conformance::envelope
