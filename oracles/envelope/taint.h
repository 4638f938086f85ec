#pragma once

#include <random>

#include "oracles/envelope/kernel_call.h"

/// The rules that say where correct implementations may differ without bound.
namespace conformance::envelope {

/// Taints the booleans or integers for which `values`, from another run, are not eager's.
void taint_other_values(Ensemble& result, const Numbers& values);

/// Taints operand elements on which the kernel is undefined.
void taint_undefined_operands(KernelCall& call);

/// Taints the results that tainted operands reach.
void propagate_taint(KernelCall& call);

/// Taints results that hang on whether two operands are equal, when rounding could decide that.
void taint_close_calls(KernelCall& call, DType working);

/// Taints the indices that a `Ranking` kernel gives for tied values.
void taint_ties(KernelCall& call, std::mt19937_64& random);

/// Taints products of integers that wrap in a backward formula, where they stand for real numbers.
void taint_wrapped_products(KernelCall& call);

/// Taints inexact results that overflow, or on which the runs part ways.
void taint_unstable_results(KernelCall& call);

/// For runs that lie at `displacements`: taints results that are not smooth there, or so large that
/// rounding swallows the steps or the gradient. A kink counts even if a later one straightens it.
void taint_kinks(KernelCall& call);

/// Taints inexact results where eager itself is outside the runs' bound: the rules underrate this
/// kernel's error there, so they cannot be held against a compiler.
void taint_where_eager_strays(KernelCall& call);

}  // namespace conformance::envelope
