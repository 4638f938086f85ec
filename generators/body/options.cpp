#include "generators/body/options.h"

#include <limits>

#include <boost/algorithm/string/split.hpp>

#include "program/error.h"

namespace conformance {
namespace {

DType wider_dtype(Draft& draft) {
  DTypes wider;
  for (const DType dtype : all_dtypes) {
    if (category_of(dtype) >= category_of(draft.dtype())) wider |= dtype;
  }
  const DTypes usable = wider & draft.op().dtypes & draft.style().limits().drawable;
  return usable.empty() ? draft.dtype() : draft.style().draw_dtype(usable);
}

Scalar norm_order(Choices& choices) {
  constexpr double infinity = std::numeric_limits<double>::infinity();
  return choices.pick<Scalar>({0, 1, 1, 2, 2, 3, -1, 0.5, 1.5, infinity, -infinity});
}

}  // namespace

Argument::List draw_axes(Draft& draft, std::int64_t rank) {
  Shape axes = draft.choices().permutation(std::max<std::int64_t>(rank, 1));
  axes.resize(draft.choices().between(1, std::ssize(axes)));
  Argument::List written;
  for (const std::int64_t axis : axes) written.push_back(draft.written_axis(axis, rank));
  return written;
}

Argument draw_option(Draft& draft, const Option& option, std::int64_t rank) {
  using Kind = Option::Kind;
  Choices& choices = draft.choices();
  switch (option.kind) {
    case Kind::Factor: return draft.factor();
    case Kind::Real: return draft.number(Category::Floating);
    case Kind::Scale: return literal(choices.pick({0.1, 0.25, 0.5, 1.0, 1.5, 2.0}));
    case Kind::Epsilon: return literal(choices.pick({1e-6, 1e-5, 1e-3, 0.1}));
    case Kind::Order: return literal(norm_order(choices));
    case Kind::Flag:
    case Kind::KeepDim: return literal(choices.chance(0.75));
    case Kind::Count: return literal(choices.between(0, 2));
    case Kind::Offset: return literal(choices.between(-2, 2));
    case Kind::Window: return literal(choices.pick({1, 2, 2, 3}));
    case Kind::Length: return literal(choices.between(1, 9));
    case Kind::Axes:
      if (choices.chance(0.35)) return {draw_axes(draft, rank)};
      [[fallthrough]];
    case Kind::Axis: return draft.written_axis(draft.axis(rank), rank);
    case Kind::NewAxis: return draft.written_axis(draft.axis(rank + 1), rank + 1);
    case Kind::AxisList: return {draw_axes(draft, rank)};
    case Kind::OwnDType: return {draft.dtype()};
    case Kind::WiderDType: return {wider_dtype(draft)};
    case Kind::AnyDType:
      // A profile's dtypes tend to be of one kind, and casts between kinds matter most.
      if (const DType any = choices.pick(all_dtypes);
          draft.style().limits().drawable.contains(any) && choices.chance(0.5)) {
        return {any};
      }
      return {draft.style().draw_dtype(every_dtype)};
    case Kind::Format:
      if (rank == 4 && choices.chance(0.5)) return {MemoryFormat::ChannelsLast};
      return {choices.pick({MemoryFormat::Contiguous, MemoryFormat::Preserve})};
    case Kind::Word: return {std::string(choices.pick(split(option.words, '|')))};
  }
  throw InternalError("not a kind of option");
}

std::vector<std::string_view> split(std::string_view text, char separator) {
  std::vector<std::string_view> parts;
  boost::split(parts, text, [separator](char letter) { return letter == separator; });
  return parts;
}

}  // namespace conformance
