#pragma once

#include <cstddef>
#include <functional>

#include "program/program.h"
#include "program/trace.h"

namespace conformance {

/// Tells an edit which of its opportunities to take. The edit calls `take` once for each, in an
/// order that does not depend on the answers.
class Sites {
 public:
  Sites(std::size_t begin, std::size_t end) : begin_(begin), end_(end) {}

  bool take() {
    const std::size_t site = seen_++;
    return begin_ <= site && site < end_;
  }
  std::size_t seen() const { return seen_; }

 private:
  std::size_t begin_;
  std::size_t end_;
  std::size_t seen_ = 0;
};

/// One kind of simplification. It may leave the program invalid, which costs no compile; but each
/// site that it takes must leave the program simpler, so that the search ends. The trace is of the
/// program before the edit.
using Edit = void(Program& program, const Trace& trace, Sites& sites);

Edit drop_steps, trade_calls_for_dynamic;                                     // steps.cpp
Edit drop_cotangents, drop_requires_grad;                                     // steps.cpp
Edit cut_statements, bypass_statements, drop_list_items, drop_outputs;        // statements.cpp
Edit inline_constants, use_pure_forms, return_results;                        // statements.cpp
Edit unwrap_blocks, inline_helpers, forward_rebindings, open_collections;     // control_flow.cpp
Edit unwrap_loops, unroll_loops, shorten_loops;                               // loops.cpp
Edit unwrap_combinators, drop_passed_arguments;                               // combinators.cpp
Edit use_plain_modes;                                                         // modes.cpp
Edit drop_options;                                                            // options.cpp
Edit pass_state_as_arguments, use_plain_attributes, inline_scalar_arguments;  // parameters.cpp
Edit clear_bits, separate_storages, make_contiguous;                          // layouts.cpp
Edit trim_storages, trim_storage_ends;                                        // layouts.cpp
Edit use_float32, use_usual_widths, use_other_width;                          // dtypes.cpp
Edit shrink_large_axes;                                                       // shapes.cpp
Edit shrink_to_one, keep_first_halves, keep_last_halves, drop_unit_axes;      // shapes.cpp
Edit drop_keywords, use_real_literals, use_plain_literals;                    // literals.cpp
Edit use_counting_data, round_data;                                           // data.cpp
Edit use_plain_operators;                                                     // operators.cpp
Edit use_plain_spellings, drop_idioms;                                        // spellings.cpp
Edit use_plain_names;                                                         // names.cpp

/// Moves the elements that a storage's views show closer together. The views keep their order of
/// axes and their overlaps. A gap between rows becomes `gap` elements, and an offset `offset`.
void pack_storages(Program& program, Sites& sites, int gap, int offset);  // packing.cpp

template <int Gap, int Offset>
void pack_storages(Program& program, const Trace& /*trace*/, Sites& sites) {
  pack_storages(program, sites, Gap, Offset);
}

/// Removes the chosen statements. Their results become inputs, with the values that they had, and
/// their operands become outputs, so that the other statements compute what they did before.
void cut(Program& program, const Trace& trace, const std::function<bool(const Statement&)>& chosen);

}  // namespace conformance
