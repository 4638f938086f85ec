#include <algorithm>
#include <cctype>
#include <map>

#include "generators/body/options.h"
#include "generators/families/families.h"

namespace conformance::families {
namespace {

constexpr std::int64_t max_small_size = 3;

/// The sizes that the letters of `Operator::shapes` stand for.
class Letters {
 public:
  /// Whether `sizes` can be what `word` stands for. If so, its letters are then bound.
  bool match(std::string_view word, const Shape& sizes) {
    return std::ranges::equal(word, sizes, [&](unsigned char letter, std::int64_t size) {
      if (std::isdigit(letter)) return size == letter - '0';
      return bound_.emplace(letter, size).first->second == size;
    });
  }

  Shape sizes(std::string_view word, const Style& style) {
    Shape sizes;
    for (const unsigned char letter : word) {
      const std::int64_t fresh = std::isdigit(letter)   ? letter - '0'
                                 : std::isupper(letter) ? style.choices().between(1, max_small_size)
                                                        : draw_size(style);
      sizes.push_back(bound_.emplace(letter, fresh).first->second);
    }
    return sizes;
  }

 private:
  std::map<unsigned char, std::int64_t> bound_;
};

/// Operands for one of the operator's alternatives, and that alternative.
std::pair<Arguments, std::string_view> draw_shaped(Draft& draft) {
  const std::vector<std::string_view> alternatives = split(draft.op().shapes, '|');
  const auto first_word = [](std::string_view shapes) {
    return shapes.substr(0, shapes.find(','));
  };
  const auto fitting = [&](const Shape& sizes) {
    std::vector<std::string_view> found;
    for (const std::string_view shapes : alternatives) {
      if (Letters().match(first_word(shapes), sizes)) found.push_back(shapes);
    }
    return found;
  };
  const Shape usual =
      Letters().sizes(first_word(draft.choices().pick(alternatives)), draft.style());
  Shape unusual = usual;
  draw_unusual_size(draft.style(), unusual);
  draw_huge_sizes(draft.style(), unusual);
  const Local& operand = draft.operand([&](const Shape& sizes) { return !fitting(sizes).empty(); },
                                       fitting(unusual).empty() ? usual : unusual);

  const std::string_view shapes = draft.choices().pick(fitting(operand->sizes()));
  const std::vector<std::string_view> words = split(shapes, ',');
  Letters letters;
  letters.match(words.front(), operand->sizes());
  Arguments arguments = {operand};
  for (std::size_t word = 1; word < words.size(); ++word) {
    arguments.push_back(draft.tensor(letters.sizes(words[word], draft.style())));
  }
  return {arguments, shapes};
}

/// A weight, a bias if the operator has one, both or neither.
void add_affine(Draft& draft, Arguments& arguments, const Shape& sizes) {
  for (int count = draft.op().has(Trait::Biased) ? 2 : 1; count > 0; --count) {
    arguments.push_back(draft.choices().chance(0.6) ? draft.tensor(sizes) : Argument{});
  }
  while (arguments.back().as<None>()) arguments.pop_back();
}

}  // namespace

Arguments shaped(Draft& draft) { return draw_shaped(draft).first; }

Arguments einsum(Draft& draft) {
  const auto [operands, shapes] = draw_shaped(draft);
  std::string kept;
  for (const char letter : shapes) {
    if (letter == ',' || kept.find(letter) != kept.npos || draft.choices().chance(0.45)) continue;
    kept.insert(draft.choices().below(kept.size() + 1), 1, letter);
  }
  return {{std::string(shapes) + "->" + kept}, {operands}};
}

Arguments normalization(Draft& draft) {
  const Local& operand = draft.operand(1);
  const std::int64_t axes = operand->rank() > 1 && draft.choices().chance(0.25) ? 2 : 1;
  const Shape sizes(operand->sizes().end() - axes, operand->sizes().end());
  Arguments arguments = {operand, integer_list(sizes)};
  add_affine(draft, arguments, sizes);
  return arguments;
}

Arguments group_normalization(Draft& draft) {
  // Python refuses a tensor with one value per group, which ATen takes.
  const auto fits = [](const Shape& sizes) { return sizes.size() > 2 && sizes.back() > 1; };
  const Local& operand =
      draft.operand(fits, {draw_size(draft.style()), draw_size(draft.style()), 4});
  const std::int64_t channels = operand->sizes()[1];
  const std::int64_t groups = draft.choices().between(1, 3);
  Arguments arguments = {operand, literal(channels % groups == 0 ? groups : 1)};
  add_affine(draft, arguments, {channels});
  return arguments;
}

Arguments classification(Draft& draft) {
  const Local& scores = draft.operand([](const Shape& sizes) { return sizes.size() == 2; },
                                      {draw_size(draft.style()), draw_size(draft.style())});
  const Shape& sizes = scores->sizes();
  if (draft.happens(Chance::Keyword)) draft.keyword("ignore_index", literal(0));
  return {scores, draft.indices({sizes[0]}, {sizes[1]})};
}

}  // namespace conformance::families
