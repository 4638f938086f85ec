#include "reducers/reduce.h"

#include <algorithm>
#include <unordered_set>

#include "program/edits.h"
#include "program/error.h"
#include "program/flow/construct.h"
#include "program/json/case.h"
#include "program/validate.h"
#include "reducers/edit.h"
#include "reducers/sweep.h"

namespace conformance {
namespace {

/// In the order of trying: those that make later attempts cheaper come first.
constexpr struct {
  Edit* edit;
  Depth depth;
} edits[] = {
    {shrink_large_axes, Depth::Structure},
    {drop_steps, Depth::Structure},
    {drop_options, Depth::Structure},
    {trade_calls_for_dynamic, Depth::Structure},
    {drop_idioms, Depth::Structure},
    {cut_statements, Depth::Structure},
    {unwrap_blocks, Depth::Structure},
    {unwrap_loops, Depth::Structure},
    {unwrap_combinators, Depth::Structure},
    {drop_passed_arguments, Depth::Structure},
    {use_plain_modes, Depth::Structure},
    {inline_helpers, Depth::Structure},
    {forward_rebindings, Depth::Structure},
    {open_collections, Depth::Structure},
    {drop_outputs, Depth::Structure},
    {return_results, Depth::Structure},
    {bypass_statements, Depth::Structure},
    {drop_list_items, Depth::Structure},
    {inline_constants, Depth::Structure},
    {use_pure_forms, Depth::Structure},
    {drop_requires_grad, Depth::Structure},
    {clear_bits, Depth::Structure},
    {separate_storages, Depth::Structure},
    {use_float32, Depth::Structure},
    {shorten_loops, Depth::Detail},
    {pass_state_as_arguments, Depth::Detail},
    {use_plain_attributes, Depth::Detail},
    {inline_scalar_arguments, Depth::Detail},
    {drop_cotangents, Depth::Detail},
    {drop_keywords, Depth::Detail},
    {use_usual_widths, Depth::Detail},
    {shrink_to_one, Depth::Detail},
    {keep_first_halves, Depth::Detail},
    {keep_last_halves, Depth::Detail},
    {drop_unit_axes, Depth::Detail},
    {make_contiguous, Depth::Detail},
    {trim_storages, Depth::Detail},
    {pack_storages<0, 0>, Depth::Detail},
    {pack_storages<0, 1>, Depth::Detail},
    {pack_storages<1, 0>, Depth::Detail},
    {pack_storages<1, 1>, Depth::Detail},
    // A view as complex numbers, or as a wider dtype, needs even strides and offsets.
    {pack_storages<2, 2>, Depth::Detail},
    {trim_storage_ends, Depth::Detail},
    {use_real_literals, Depth::Detail},
    {use_plain_literals, Depth::Detail},
    {use_counting_data, Depth::Detail},
    {round_data, Depth::Detail},
    {use_plain_spellings, Depth::Detail},
};

class Search {
 public:
  Search(Program& best, Trace trace, const ReductionTest& test)
      : best_(best), trace_(std::move(trace)), test_(test) {
    tried_.insert(hash_of(best_));
  }

  /// Applies the edits until none makes progress.
  void converge(Depth depth) {
    for (bool progress = true; progress;) {
      progress = false;
      for (const auto& entry : edits) {
        if (entry.depth <= depth) progress |= apply(*entry.edit);
      }
      // It makes the program longer, so it waits until a loop holds only what the failure needs.
      if (!progress) progress = apply(unroll_loops);
      // It has many sites, so it waits until there is little left to apply it to.
      if (!progress && test_.swaps_operators) progress = apply(use_plain_operators);
    }
  }

  void allow_no_operators() { keeps_an_operator_ = false; }

  bool apply(Edit& edit) {
    return Sweep<Candidate>{
        [&] { return count_sites(edit); }, [&](SiteRange sites) { return prepare(edit, sites); },
        [&](std::deque<Candidate>& next) { return attempt(next); }, test_.window}
        .run();
  }

 private:
  struct Candidate {
    Program program;
    Trace trace;
    std::size_t hash = 0;
  };

  static std::size_t hash_of(const Program& program) {
    return std::hash<std::string>{}(print_case(program));
  }

  std::size_t count_sites(Edit& edit) const {
    Program scratch = best_;
    Sites none(0, 0);
    edit(scratch, trace_, none);
    return none.seen();
  }

  std::optional<Candidate> prepare(Edit& edit, SiteRange range) const {
    Program program = best_;
    Sites sites(range.begin, range.end);
    edit(program, trace_, sites);
    if (keeps_an_operator_ && operator_count(program) == 0 && operator_count(best_) > 0) {
      return std::nullopt;
    }
    std::optional<Trace> trace = repair(program, test_);
    if (!trace) return std::nullopt;
    const std::size_t hash = hash_of(program);
    if (tried_.contains(hash)) return std::nullopt;
    return Candidate{std::move(program), *std::move(trace), hash};
  }

  /// The one gate that every edit passes.
  bool attempt(std::deque<Candidate>& next) {
    Candidate& candidate = next.front();
    if (!tried_.insert(candidate.hash).second) return false;
    if (next.size() > 1) {
      std::vector<const Program*> programs;
      programs.reserve(next.size());
      for (const Candidate& each : next) programs.push_back(&each.program);
      test_.foresee(programs);
    }
    if (!test_.still_fails(candidate.program)) return false;
    best_ = std::move(candidate.program);
    trace_ = std::move(candidate.trace);
    return true;
  }

  Program& best_;
  Trace trace_;
  const ReductionTest& test_;
  std::unordered_set<std::size_t> tried_;
  bool keeps_an_operator_ = true;
};

bool has_constructs(const Function& function) { return !constructs_in(function).empty(); }

}  // namespace

std::optional<Trace> repair(Program& program, const ReductionTest& test) {
  remove_unused(program);
  // Large data keeps its recipe through any edit, so that a reproducer need not list it.
  for (Storage& storage : program.storages) {
    const Elements& data = storage.data;
    if (data.size() <= max_small_elements) storage.spread.reset();
    if (storage.spread) storage.data = storage.spread->elements(data.dtype(), data.size());
  }
  try {
    validate(program);
  } catch (const UserError&) {
    return std::nullopt;
  }
  std::optional<Trace> trace = trace_and_fit(program, test.trace);
  if (trace && trace->failed_step) return std::nullopt;
  return trace;
}

void reduce(Program& program, Depth depth, const ReductionTest& test) {
  std::optional<Trace> trace = test.trace(program);
  if (!trace) return;
  Search search(program, *std::move(trace), test);
  search.converge(depth);
  // A failure that needs Python's own constructs may need no operator at all.
  if (std::ranges::any_of(program.functions, has_constructs)) {
    search.allow_no_operators();
    search.converge(depth);
  }
  search.apply(use_plain_names);
}

}  // namespace conformance
