#pragma once

#include "program/catalogue.h"

/// The words in which the catalogue is written.
namespace conformance::rows {

struct Spellings {
  std::string_view module;
  bool member = false;
  bool property = false;
  std::string_view symbol;
};

constexpr Spellings function = {"torch"};
constexpr Spellings method = {"", true};
constexpr Spellings both = {"torch", true};
constexpr Spellings property = {"", true, true};
constexpr Spellings functional = {"torch.nn.functional"};
constexpr Spellings fft = {"torch.fft"};
constexpr Spellings linalg = {"torch.linalg"};
constexpr Spellings special = {"torch.special"};
/// For an operator whose Python function takes other arguments than ATen's.
constexpr Spellings aten_only = {};

constexpr Spellings written(std::string_view symbol) { return {"torch", true, false, symbol}; }

constexpr DTypes integers = {DType::UInt8, DType::Int8, DType::Int16, DType::Int32, DType::Int64};
constexpr DTypes integral = integers | DType::Bool;
constexpr DTypes full_floats = {DType::Float32, DType::Float64};
constexpr DTypes floats = full_floats | DType::Float16 | DType::BFloat16;
constexpr DTypes complexes = {DType::Complex64, DType::Complex128};
constexpr DTypes inexact = floats | complexes;
constexpr DTypes lapack = full_floats | complexes;
constexpr DTypes real_numbers = integers | floats;
constexpr DTypes reals = integral | floats;
constexpr DTypes numbers = real_numbers | complexes;
/// Few of eager's kernels take complex32.
constexpr DTypes most = reals | complexes;
constexpr DTypes every = every_dtype;

constexpr Traits writable = {Trait::InPlace, Trait::Out};
constexpr Traits right_literal = {Trait::Promotes, Trait::LiteralRight};
constexpr Traits any_literal = right_literal | Trait::LiteralLeft;

constexpr Option positional(Option::Kind kind, std::string_view words = {}) {
  return {"", kind, Option::Presence::Positional, words};
}
constexpr Option usual(std::string_view name, Option::Kind kind) {
  return {name, kind, Option::Presence::UsualKeyword};
}
constexpr Option rare(std::string_view name, Option::Kind kind) { return {name, kind}; }
constexpr Option one_of(std::string_view name, std::string_view words) {
  return {name, Option::Kind::Word, Option::Presence::RareKeyword, words};
}

constexpr Option only_for(DTypes dtypes, Option option) {
  option.dtypes = dtypes;
  return option;
}

// How an operator's kernel errs. The function says how far an element of an operand reaches: to the
// results that it is broadcast to, to those that turn NaN with it, or to all of them.
using Arithmetic::Move, Arithmetic::Exact, Arithmetic::Selection, Arithmetic::Comparison,
    Arithmetic::Matching, Arithmetic::Ranking, Arithmetic::Rounded, Arithmetic::Power,
    Arithmetic::Sum, Arithmetic::Product, Arithmetic::Conditioned, Arithmetic::Logarithm,
    Arithmetic::Composite, Arithmetic::Factorization;
using enum Terms;

constexpr KernelTraits pointwise(Arithmetic arithmetic) { return {arithmetic, Reach::Element}; }
constexpr KernelTraits local(Arithmetic arithmetic, Terms terms = Unknown) {
  return {.arithmetic = arithmetic, .reach = Reach::LikeNan, .terms = terms};
}
constexpr KernelTraits global(Arithmetic arithmetic, Terms terms = Unknown) {
  return {.arithmetic = arithmetic, .reach = Reach::All, .terms = terms};
}

/// It moves values, and never reads those of its first argument.
constexpr KernelTraits filling = {
    .arithmetic = Move, .reach = Reach::Element, .ignores_self = true};
/// It moves the values that a mask chooses.
constexpr KernelTraits masking = {Move, Reach::Choice};
/// It only calls other kernels.
constexpr KernelTraits delegating = {Arithmetic::Open};

/// Name, family or shapes, dtypes and spellings, then any traits, domain, options and kernel.
struct Row : Operator {
  constexpr Row(std::string_view name, auto form, DTypes dtypes, const Spellings& spellings,
                const auto&... details)
      : Operator{.name = name,
                 .module = spellings.module,
                 .member = spellings.member,
                 .property = spellings.property,
                 .symbol = spellings.symbol,
                 .dtypes = dtypes} {
    add(form);
    (add(details), ...);
  }

 private:
  constexpr void add(Family value) { family = value; }
  constexpr void add(std::string_view value) { shapes = value; }
  constexpr void add(Traits value) { traits |= value; }
  constexpr void add(Domain value) { domain = value; }
  constexpr void add(const KernelTraits& value) { kernel = value; }
  constexpr void add(const Option& value) { option_slots.at(option_count++) = value; }
};

}  // namespace conformance::rows
