#include "generators/body/patterns.h"

#include <array>
#include <cmath>
#include <ranges>

#include "generators/body/draft.h"
#include "generators/body/statements.h"

namespace conformance {
namespace {

/// Writes one pattern. Once a statement has failed, the rest are skipped.
class Writer {
 public:
  explicit Writer(Body& body) : body_(body) {}

  Choices& choices() const { return body_.style().choices(); }

  /// The pattern's input, in one of the dtypes that the operator `op` takes.
  const Local& start(std::string_view op, std::int64_t min_rank, bool even = false) {
    Shape sizes = draw_sizes(body_.style(), min_rank);
    if (even) sizes.back() += sizes.back() % 2;
    const auto fits = [&](const Shape& found) {
      return std::ssize(found) >= min_rank && (!even || found.back() % 2 == 0);
    };
    return *(start_ = &Draft(body_, *find_operator(op), {}).operand(fits, sizes));
  }

  /// A tensor of the same dtype as `value`, as the second operand of `mm` is.
  Argument beside(const Argument& value, const Shape& sizes) {
    if (failed_) return {};
    return Draft(body_, *find_operator("mm"), {.subject = &body_.local(value)}).tensor(sizes);
  }

  Argument number(Category ceiling) {
    if (failed_) return {};
    return Draft(body_, *find_operator("mul"), {.subject = start_}).number(ceiling);
  }

  /// Mostly the usual one. Another makes a near miss, which a compiler must not take for the
  /// pattern.
  Argument axis(std::int64_t usual) const {
    const bool varies = body_.style().happens(Chance::VaryArgument, 0.6);
    return literal(varies ? -choices().between(1, (*start_)->rank()) : usual);
  }

  std::vector<Keyword> over_last_axis() const {
    return {{"dim", axis(-1)}, {"keepdim", literal(true)}};
  }

  /// The statement's first result.
  Argument operator()(std::string op, Argument::List arguments,
                      std::vector<Keyword> keywords = {}) {
    if (failed_) return {};
    Statement statement{
        .op = std::move(op), .arguments = std::move(arguments), .keywords = std::move(keywords)};
    statement.spelling = draw_spelling(choices(), statement);
    failed_ =
        !body_.style().limits().allows(*find_operator(statement.op)) || !body_.append(statement);
    return failed_ ? Argument{} : variable(body_.statements().back().results.front());
  }

  /// All that the last statement gave.
  Argument::List results() const {
    Argument::List results;
    if (failed_) return results;
    for (const std::string& name : body_.statements().back().results) {
      results.push_back(variable(name));
    }
    return results;
  }

 private:
  Body& body_;
  const Local* start_ = nullptr;
  bool failed_ = false;
};

Shape last_sizes(const Shape& sizes, std::size_t count) {
  return {sizes.end() - std::min(count, sizes.size()), sizes.end()};
}

void complex_rope(Writer& write) {
  const Local& x = write.start("complex", 2, true);
  Shape sizes = x->sizes();
  sizes.back() /= 2;
  const Shape table = last_sizes(sizes, 2);
  sizes.push_back(2);
  const Argument pairs = write("view_as_complex", {write("reshape", {x, integer_list(sizes)})});
  const Argument turned = write("mul", {pairs, write.beside(pairs, table)});
  write("flatten", {write("view_as_real", {turned}), literal(-2)});
}

void half_split_rope(Writer& write) {
  const Local& x = write.start("lerp", 2, true);
  const Argument half = literal(x->sizes().back() / 2);
  const Argument low = write("slice", {x, literal(-1), {}, half});
  const Argument high = write("slice", {x, literal(-1), half, {}});
  const Argument turned =
      write("cat", {{Argument::List{write("neg", {high}), low}}}, {{"dim", literal(-1)}});
  const Argument angles = write.beside(x, last_sizes(x->sizes(), 2));
  write("add", {write("mul", {x, write("cos", {angles})}),
                write("mul", {turned, write("sin", {angles})})});
}

void attention(Writer& write) {
  const Local& query = write.start("softmax", write.choices().pick({2, 3, 4, 4}));
  const Shape& sizes = query->sizes();
  const Argument keys =
      write("transpose", {write.beside(query, sizes), write.axis(-2), write.axis(-1)});
  Argument scores = write("matmul", {query, keys});
  scores = write.choices().chance(0.5) ? write("div", {scores, literal(std::sqrt(sizes.back()))})
                                       : write("mul", {scores, write.number(Category::Floating)});
  if (write.choices().chance(0.4)) {
    const std::int64_t length = sizes[sizes.size() - 2];
    scores = write("add", {scores, write.beside(query, {length, length})});
  }
  const Argument weights = write("softmax", {scores, write.axis(-1)});
  write("matmul", {weights, write.beside(weights, sizes)});
}

void softmax(Writer& write) {
  const Local& x = write.start("softmax", 1);
  const Argument powers =
      write("exp", {write("sub", {x, write("amax", {x}, write.over_last_axis())})});
  write("div", {powers, write("sum", {powers}, write.over_last_axis())});
}

void normalization(Writer& write) {
  const Local& x = write.start("softmax", 1);
  const Argument centred = write.choices().chance(0.5)
                               ? x
                               : write("sub", {x, write("mean", {x}, write.over_last_axis())});
  const Argument power =
      write("mean", {write("pow", {centred, literal(2)})}, write.over_last_axis());
  const Argument scaled =
      write("mul", {centred, write("rsqrt", {write("add", {power, literal(1e-3)})})});
  write("mul", {scaled, write.beside(scaled, {x->sizes().back()})});
}

void dense_layer(Writer& write) {
  const Local& x = write.start("lerp", 2);
  const std::int64_t width = write.choices().between(2, 5);
  const Argument product = write("matmul", {x, write.beside(x, {x->sizes().back(), width})});
  const Argument biased = write("add", {product, write.beside(product, {width})});
  write(is_complex(x->dtype()) ? "tanh" : write.choices().pick({"gelu", "relu", "silu"}), {biased});
}

void convolution_block(Writer& write) {
  const Local& x = write.start("softmax", 4);
  const std::int64_t channels = x->sizes()[1];
  const std::int64_t width = write.choices().pick({1, 3});
  Argument y = write("conv2d", {x, write.beside(x, {channels, channels, width, width})},
                     {{"padding", integer_list({width / 2, width / 2})}});
  if (write.choices().chance(0.3)) {
    const auto statistic = [&] { return write("detach", {write.beside(x, {channels})}); };
    const Argument mean = statistic();
    const Argument variance = write("exp", {statistic()});
    y = write("batch_norm",
              {y, write.beside(x, {channels}), write.beside(x, {channels}), mean, variance,
               literal(false), literal(0.1), literal(1e-5), literal(false)});
  }
  if (write.choices().chance(0.4)) y = write("add", {y, x});
  write(write.choices().pick({"relu", "relu", "leaky_relu", "hardtanh", "silu", "sigmoid"}), {y});
}

/// Heads or features are taken apart, treated alike and joined again.
void regrouping(Writer& write) {
  Choices& choices = write.choices();
  const Local& x = write.start("split", 2);
  const std::int64_t axis = choices.between(0, 1);
  const auto along = [&] { return std::vector<Keyword>{{"dim", write.axis(axis)}}; };
  const auto split = [&](const Argument& whole, std::int64_t length, std::int64_t width) {
    Shape widths(length / width, width);
    if (length % width != 0) widths.push_back(length % width);
    write("split", {whole, choices.chance(0.5) ? integer_list(widths) : literal(width)}, along());
    return write.results();
  };

  const bool unbinds = choices.chance(0.35);
  const std::int64_t width = unbinds ? 1 : choices.pick({1, 1, 2, 3, 8});
  if (unbinds) write("unbind", {x}, along());
  const Argument::List parts = unbinds ? write.results() : split(x, x->sizes()[axis], width);
  if (parts.empty()) return;

  const std::string step = choices.pick({"", "", "", "squeeze", "tanh", "flatten", "split"});
  const auto first = choices.chance(0.3) ? choices.between(0, std::ssize(parts) - 1) : 0;
  Argument::List pieces;
  for (const Argument& part : parts | std::views::drop(first) | std::views::take(6)) {
    if (step == "split") {
      std::ranges::copy(split(part, width, 1), std::back_inserter(pieces));
    } else if (step == "squeeze") {
      pieces.push_back(write(step, {part}, along()));
    } else {
      pieces.push_back(step.empty() ? part : write(step, {part}));
    }
  }
  if (!pieces.empty() && choices.chance(0.15)) std::swap(pieces.front(), pieces.back());
  write(choices.pick({"cat", "stack"}), {{pieces}}, along());
}

void fft_filter(Writer& write) {
  const Local& x = write.start("fft.fft", 1);
  const std::int64_t length = x->sizes().back();
  const bool real = !is_complex(x->dtype()) && write.choices().chance(0.6);
  const Argument spectrum = write(real ? "fft.rfft" : "fft.fft", {x});
  const Argument filtered =
      write("mul", {spectrum, write.beside(spectrum, {real ? length / 2 + 1 : length})});
  write(real ? "fft.irfft" : "fft.ifft", {filtered}, {{"n", literal(length)}});
}

void power_spectrum(Writer& write) {
  const Local& z = write.start("view_as_real", 1);
  write("sum", {write("real", {write("mul", {z, write("conj", {z})})})}, {{"dim", literal(-1)}});
}

void phase_shift(Writer& write) {
  const Local& phase = write.start("complex", 1);
  const Argument turn = write("exp", {write("mul", {phase, literal(std::complex(0.0, 1.0))})});
  write("mul", {write.beside(turn, phase->sizes()), turn});
}

void modulus_relu(Writer& write) {
  const Local& z = write.start("view_as_real", 1);
  const Argument modulus = write("abs", {z});
  const Argument shifted = write("add", {modulus, write.beside(modulus, {z->sizes().back()})});
  write("mul", {write("relu", {shifted}), write("sgn", {z})});
}

}  // namespace

void add_pattern(Body& body) {
  constexpr std::array patterns = {
      complex_rope, half_split_rope, attention,   softmax,      normalization,     dense_layer,
      fft_filter,   power_spectrum,  phase_shift, modulus_relu, convolution_block, regrouping};
  const Body::Checkpoint checkpoint = body.checkpoint();
  Writer writer(body);
  body.style().choices().pick(patterns)(writer);
  if (body.statements().size() == checkpoint.statements) body.roll_back(checkpoint);
}

}  // namespace conformance
