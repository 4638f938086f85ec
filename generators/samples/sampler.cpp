#include "generators/samples/sampler.h"

#include <algorithm>
#include <ranges>

#include "generators/body/statements.h"
#include "generators/evaluation/hazards.h"
#include "generators/samples/variation.h"

namespace conformance {
namespace {

using samples::Sample;
using samples::SampleCall;
using samples::SampleInput;

using Letters = std::map<std::string, std::int64_t>;

/// A sample, and perhaps a value of the body's that stands for one of its inputs.
struct Anchor {
  const Sample* sample = nullptr;
  const SampleInput* input = nullptr;
  const Local* local = nullptr;
  Letters letters;
};

/// Whether `sizes` can be the input's. If so, its letters are then bound.
bool match(const SampleInput& input, const Shape& sizes, Letters& letters) {
  return std::ranges::equal(input.sizes, sizes, [&](const Argument& wanted, std::int64_t size) {
    const auto* letter = wanted.as<Variable>();
    return size == (letter ? letters.emplace(letter->name, size).first->second
                           : wanted.as<Scalar>()->to_int());
  });
}

bool takes_gradient(const Sample& sample, const SampleInput& input, DType dtype) {
  return is_inexact(dtype) && !input.constant && !(is_complex(dtype) && sample.real_gradient);
}

/// Whether the local can be the input, its sizes and its dtype aside.
bool can_stand_for(const Local& local, const Sample& sample, const SampleInput& input) {
  return !local->scalar && !local.reserved && input.below == 0 && input.values.empty() &&
         !input.written && meets(*local.value, input.domain) &&
         (!local->requires_grad || takes_gradient(sample, input, local->dtype()));
}

/// Mostly on the latest result, so that the sample's operators have something to fuse with.
Anchor draw_anchor(const Body& body, const std::vector<Sample>& samples, const Intent& intent) {
  Choices& choices = body.style().choices();
  const Local* local = intent.subject ? intent.subject : latest_pending(body);
  std::vector<Anchor> anchors;
  if (local && (intent.subject || (!intent.from_input && choices.chance(0.85)))) {
    for (const Sample& sample : samples) {
      if (!sample.dtypes.contains((*local)->dtype())) continue;
      for (const SampleInput& input : sample.inputs) {
        Anchor anchor{&sample, &input, local};
        if (input.dtype == variable("own") && match(input, (*local)->sizes(), anchor.letters) &&
            can_stand_for(*local, sample, input)) {
          anchors.push_back(std::move(anchor));
          break;
        }
      }
    }
  }
  if (!anchors.empty()) return choices.pick(anchors);
  if (intent.subject) return {};
  for (const DTypes wanted : {DTypes(body.style().main_dtype()), body.style().limits().drawable}) {
    for (const Sample& sample : samples) {
      if (!(sample.dtypes & wanted).empty()) anchors.push_back({&sample});
    }
    if (!anchors.empty()) return choices.pick(anchors);
  }
  return {};
}

/// One use of a sample.
class Instance {
 public:
  Instance(Body& body, const Operator& op, const Intent& intent, Anchor anchor, bool varies)
      : body_(body),
        style_(body.style()),
        op_(op),
        intent_(intent),
        anchor_(std::move(anchor)),
        sample_(*anchor_.sample),
        varies_(varies) {}

  bool add() {
    const DType dtype = draw_dtype();
    bound_ = {{"own", {dtype}}, {"real", {real_dtype(dtype)}}};
    draw_letters();
    for (std::size_t place = 0; place < sample_.inputs.size(); ++place) {
      bound_["x" + std::to_string(place)] = operand_for(sample_.inputs[place]);
    }
    if (!std::ranges::all_of(sample_.body, [&](const SampleCall& call) { return append(call); })) {
      return false;
    }
    // Its sizes may be read from a tensor, even where those of its operator's builder are not.
    body_.sketch().breaks_graph = true;
    body_.sketch().has_rigid_sizes |= sample_.rigid;
    return true;
  }

 private:
  DType draw_dtype() const {
    if (anchor_.local) return (*anchor_.local)->dtype();
    const bool keeps =
        sample_.dtypes.contains(style_.main_dtype()) && !style_.happens(Chance::MixedDType);
    return keeps ? style_.main_dtype() : style_.draw_dtype(sample_.dtypes);
  }

  void draw_letters() {
    Choices& choices = style_.choices();
    Shape sizes;
    for (const auto& [letter, size] : sample_.sizes) {
      const bool is_near = size < 10 && choices.chance(0.5);
      sizes.push_back(!varies_  ? size
                      : is_near ? size + choices.between(-1, 2)
                                : draw_size(style_));
    }
    if (varies_) draw_unusual_size(style_, sizes);
    auto drawn = sizes.begin();
    for (const std::string& letter : std::views::keys(sample_.sizes)) {
      bound_[letter] = literal(anchor_.letters.emplace(letter, *drawn++).first->second);
    }
  }

  Argument resolve(const Argument& argument) const {
    return argument.as<Variable>() ? bound_.at(argument.as<Variable>()->name) : argument;
  }

  /// Indices stay below every size that they may have been meant for.
  Indices indices_for(const SampleInput& input) const {
    Indices indices{.bound = input.below};
    for (const auto& [letter, size] : sample_.sizes) {
      if (size >= input.below) indices.bound = std::min(indices.bound, anchor_.letters.at(letter));
    }
    if (input.distinct) indices.distinct_along = input.sizes.size() - 1;
    return indices;
  }

  Recipe recipe_for(const SampleInput& input) const {
    Recipe recipe{.dtype = *resolve(input.dtype).as<DType>(), .listed = input.values};
    for (const Argument& size : input.sizes) {
      recipe.sizes.push_back(resolve(size).as<Scalar>()->to_int());
    }
    if (input.below > 0) recipe.indices = indices_for(input);
    if (recipe.indices || !recipe.listed.empty()) return recipe;

    const bool leads = &input == &sample_.inputs.front();
    if (varies_ && !sample_.rigid && !leads && input.dtype == variable("own") &&
        style_.happens(Chance::MixedDType, 0.4 / static_cast<double>(sample_.inputs.size()))) {
      recipe.dtype = style_.draw_dtype(sample_.dtypes);
    }
    recipe.domain = leads && is_required(op_.domain) ? op_.domain : input.domain;
    const bool written = input.written || (leads && intent_.in_place);
    draw_details(recipe, body_, written, !written && takes_gradient(sample_, input, recipe.dtype));
    return recipe;
  }

  /// A value that exists, a new input, or an elementwise function of a new input.
  const Local& operand_for(const SampleInput& input) {
    if (&input == anchor_.input) return *anchor_.local;
    const Recipe recipe = recipe_for(input);
    const auto suits = [&](const Local& local) {
      return local->dtype() == recipe.dtype && local->sizes() == recipe.sizes &&
             can_stand_for(local, sample_, input);
    };
    const auto found = std::ranges::find_if(body_.locals(), [&](const Local& local) {
      if (!suits(local)) return false;
      const bool is_taken = &local == anchor_.local ||
                            std::ranges::count(std::views::values(bound_), Argument(local)) > 0;
      return style_.choices().chance(local.pending && !is_taken ? 0.8 : 0.1);
    });
    if (found != body_.locals().end()) return *found;

    const Local& fresh = body_.add_input(recipe);
    const double scale = 6.0 / static_cast<double>(sample_.inputs.size());
    if (intent_.helper || input.domain != Domain::Any || !suits(fresh) ||
        !style_.happens(Chance::DerivedOperand, scale)) {
      return fresh;
    }
    const Body::Checkpoint checkpoint = body_.checkpoint();
    const Operator* producer =
        style_.draw_operator({Group::Arithmetic, Group::Elementary, Group::Activation});
    if (producer && add_statement(body_, *producer, {.subject = &fresh, .helper = true}) &&
        suits(body_.locals().back())) {
      return body_.locals().back();
    }
    body_.roll_back(checkpoint);
    return fresh;
  }

  /// The statement on the body's variables; nothing if a varied one gave too few results.
  std::optional<Statement> translate(Statement statement) const {
    bool is_whole = true;
    for_each_leaf(statement, [&](Argument& argument) {
      is_whole &= !argument.as<Variable>() || bound_.contains(argument.as<Variable>()->name);
      if (is_whole) argument = resolve(argument);
    });
    statement.results.clear();
    return is_whole ? std::optional(std::move(statement)) : std::nullopt;
  }

  /// Masks and indices may have dtypes that data is not drawn in.
  bool names_unwanted_dtype(const Statement& statement) const {
    const DTypes wanted = style_.limits().drawable | DType::Bool | DType::Int64;
    bool found = false;
    for_each_leaf(statement, [&](const Argument& argument) {
      found |= argument.as<DType>() && !wanted.contains(*argument.as<DType>());
    });
    return found;
  }

  bool append(const SampleCall& call) {
    std::optional<Statement> statement = translate(call.statement);
    if (!statement || names_unwanted_dtype(call.statement)) return false;
    const Operator& row = *find_operator(statement->op);
    // It was an empty result, and nothing would fill a larger one.
    if (row.has(Trait::Uninitialised) && sample_.body.size() == 1) return false;
    const std::vector<std::string> read = operands(*statement);
    const Local* lead = read.empty() ? nullptr : &body_.local(variable(read.front()));
    const bool is_alone = sample_.body.size() == 1 && statement->op == row.name && lead;
    Draft draft(body_, row,
                {.in_place = is_alone && intent_.in_place,
                 .subject = lead,
                 .helper = intent_.helper || !is_alone});
    // A longer sample gets about as many changes as one call. A pattern gets about one in all, as
    // its near misses are what a rewrite gets wrong.
    // What leads up to an operator that checks nothing has to stay as it is.
    if (varies_ && !(sample_.rigid && sample_.body.size() > 1)) {
      vary(*statement, *call.signature, draft, lead ? (*lead)->rank() : 1,
           (op_.group == Group::Pattern ? 3.0 : 1.0) / static_cast<double>(sample_.body.size()));
    }
    const bool agrees =
        row.module == call.signature->module && (call.signature->member || !row.member);
    statement->spelling = agrees ? draw_spelling(style_.choices(), *statement) : Spelling::Aten;
    if (!choose_form(body_, draft, *statement) || !body_.append(*std::move(statement)))
      return false;

    const std::vector<std::string>& names = call.statement.results;
    const std::vector<std::string>& results = body_.statements().back().results;
    for (std::size_t index = 0; index < std::min(names.size(), results.size()); ++index) {
      bound_[names[index]] = variable(results[index]);
      if (names[index] == "_") body_.hide(results[index]);
    }
    return true;
  }

  Body& body_;
  const Style& style_;
  const Operator& op_;
  const Intent& intent_;
  Anchor anchor_;
  const Sample& sample_;
  bool varies_;
  /// What the sample's names stand for.
  std::map<std::string, Argument> bound_;
};

}  // namespace

bool add_sample(Body& body, const Operator& op, const Intent& intent) {
  // The later groups have operators that draw random numbers, or write without showing it.
  if (intent.helper && op.group >= Group::Neural) return false;
  const Body::Checkpoint checkpoint = body.checkpoint();
  // Eager refuses many variations, and the operator should not be the rarer for it.
  for (const bool varies : {true, true, false}) {
    Anchor anchor = draw_anchor(body, samples::samples_of(op), intent);
    if (!anchor.sample) return false;
    // Python's `conj` is a composition of another operator, and has the name of a written row.
    const std::string& called = anchor.sample->body.front().statement.op;
    if (op.family != Family::Sampled && called != op.name) return false;
    if (Instance(body, op, intent, std::move(anchor), varies).add()) return true;
    body.roll_back(checkpoint);
  }
  return false;
}

}  // namespace conformance
