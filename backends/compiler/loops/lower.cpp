#include "backends/compiler/loops/lower.h"

#include <algorithm>
#include <map>
#include <unordered_map>

#include "backends/compiler/loops/reindex.h"
#include "backends/compiler/loops/sizes.h"
#include "backends/compiler/loops/traits.h"

namespace conformance::compiler::loops {
namespace {

/// Recalled values take a row of fast memory each, which on a CPU is the stack.
constexpr std::int64_t longest_recalled_row = 4096;
constexpr int most_recalled_rows = 4;

class Lowering {
 public:
  Lowering(const Graph& graph, const Fusion& fusion, const Nest& nest)
      : graph_(graph), fusion_(fusion), atoms_(fusion.atoms), nest_(nest), axes_(nest.grid()) {
    kernel_.grid_rank = static_cast<int>(axes_.size());
    axes_.insert(axes_.end(), nest.inner.begin(), nest.inner.end());
    kernel_.extents = extents_of(atoms_, axes_);
    kernel_.ordered = nest.ordered;
    kernel_.collides = nest.collides;
  }

  Kernel run() && {
    std::vector<int> write_phases;
    write_phases.reserve(nest_.writes.size());
    for (const Write& write : nest_.writes) {
      write_phases.push_back(std::max(analyze(write.value).phase, phase_of(write.point)));
    }
    const int last_phase = std::ranges::max(write_phases);
    for (int phase = 0; phase <= last_phase; ++phase) {
      kernel_.sections.push_back({.is_loop = false});
      kernel_.sections.push_back({.is_loop = true});
      for (std::size_t index = 0; index < nest_.writes.size(); ++index) {
        if (write_phases[index] == phase) emit_write(nest_.writes[index]);
      }
      for (const ElementId id : reductions_) {
        if (facts_[id].phase == phase + 1) emit_reduction(id);
      }
    }
    std::erase_if(kernel_.sections, [](const Section& each) { return each.statements.empty(); });
    return std::move(kernel_);
  }

 private:
  struct Facts {
    /// How many loops must end before it can be computed.
    int phase = 0;
    /// A costly operation in the same loop goes into it.
    bool is_costly = false;
  };

  /// A register, and the section that assigns it.
  struct Known {
    Register value;
    std::size_t section;
  };

  Facts analyze(ElementId id) {
    if (const auto known = facts_.find(id); known != facts_.end()) return known->second;
    const Element& element = fusion_.elements[id];
    const Primitive primitive = graph_[element.node].primitive;
    Facts facts{phase_of(element.point), !element.source && is_costly(primitive)};
    for (const ElementId operand : element.operands) {
      const Facts below = analyze(operand);
      facts.phase = std::max(facts.phase, below.phase);
      facts.is_costly |= below.is_costly;
    }
    if (primitive == Primitive::Reduce && !element.source) {
      ++facts.phase;
      reductions_.push_back(id);
    }
    facts.is_costly &= in_loop(element.point);
    return facts_[id] = facts;
  }

  int phase_of(const Point& point) {
    int phase = 0;
    for (const Index& index : point) {
      for (const Index::Term& term : index.terms) {
        const Atom& atom = atoms_[term.atom];
        phase = std::max(phase, atom.kind == Atom::Kind::Data ? analyze(atom.element).phase
                                                              : phase_of({atom.dividend}));
      }
    }
    return phase;
  }

  bool in_loop(const Point& point) const {
    return without(nest_.inner, atoms_.positions_in(point)).size() < nest_.inner.size();
  }

  /// The loop that is being filled, or the section before it.
  std::size_t section_for(bool in_loop) const {
    return kernel_.sections.size() - (in_loop ? 1 : 2);
  }

  bool is_visible(const Known& known) const {
    return !kernel_.sections[known.section].is_loop || known.section == section_for(true);
  }

  Register new_register(DType dtype) {
    kernel_.registers.push_back(dtype);
    return static_cast<Register>(kernel_.registers.size()) - 1;
  }

  Known emit(std::size_t section, DType dtype, Operation operation,
             std::vector<Register> operands = {}) {
    const Register result = new_register(dtype);
    kernel_.sections[section].statements.push_back(
        {std::move(operation), {result}, std::move(operands)});
    return {result, section};
  }

  void emit_write(const Write& write) {
    const Register value = value_of(write.value).value;
    Store store{write.view.buffer, offset_of(write.view, write.point), write.add};
    const bool repeats = in_loop(write.point) || in_loop(fusion_.elements[write.value].point);
    kernel_.sections[section_for(repeats)].statements.push_back({std::move(store), {}, {value}});
  }

  void emit_reduction(ElementId id) {
    // Its register outlives the loop, like those of the section before it.
    values_[id] = {emit_fold(fusion_.elements[id]), section_for(false)};
  }

  Register emit_fold(const Element& element) {
    const Node& node = graph_[element.node];
    const Fold& fold = node.get<Fold>();
    const std::vector<Register> operands = operands_of(element);
    std::vector<Statement>& loop = kernel_.sections.back().statements;
    auto sibling = std::ranges::find_if(loop, [&](const Statement& statement) {
      const auto* accumulate = std::get_if<Accumulate>(&statement.operation);
      return accumulate && accumulate->combiner == fold.combiner && statement.operands == operands;
    });
    if (sibling == loop.end()) {
      std::vector<Register> results(operands.size());
      for (Register& result : results) result = new_register(node.type.dtype);
      sibling = loop.insert(sibling, {Accumulate{fold.combiner}, results, operands});
    }
    return sibling->results[fold.component];
  }

  std::vector<Register> operands_of(const Element& element) {
    std::vector<Register> operands;
    operands.reserve(element.operands.size());
    for (const ElementId operand : element.operands) operands.push_back(value_of(operand).value);
    return operands;
  }

  Known value_of(ElementId id) {
    const auto known = values_.find(id);
    if (known == values_.end()) return values_[id] = emit_element(id);
    if (is_visible(known->second)) return known->second;
    const Size row = product(extents_of(atoms_, nest_.inner));
    if (!facts_[id].is_costly || !is_at_most(row, longest_recalled_row) ||
        recalled_rows_ == most_recalled_rows) {
      return values_[id] = emit_element(id);
    }
    ++recalled_rows_;
    const Register earlier = known->second.value;
    return values_[id] = emit(section_for(true), kernel_.registers[earlier], Recall{}, {earlier});
  }

  Known emit_element(ElementId id) {
    const Element& element = fusion_.elements[id];
    const Node& node = graph_[element.node];
    const DType dtype = real_dtype(node.type.dtype);
    const std::size_t section = section_for(in_loop(element.point));
    if (element.source) {
      Affine offset = offset_of(*element.source, element.point);
      offset.constant = offset.constant + element.part;
      return emit(section, dtype, Load{element.source->buffer, std::move(offset)});
    }
    switch (node.primitive) {
      case Primitive::Constant: return emit(section_for(false), dtype, Literal{node.get<Scalar>()});
      case Primitive::Iota: return emit_index(element.point[node.get<Axis>().index]);
      case Primitive::SizeOf: return emit_index({node.get<Size>()});
      case Primitive::Scan: return {emit_fold(element), section};
      default: break;
    }
    if (is_reindexing(node.primitive) || node.primitive == Primitive::Gather) {
      return value_of(element.operands[0]);
    }
    // What varies with no inner axis needn't be in the loop, whatever its point is.
    std::vector<Register> operands;
    bool varies = false;
    for (const ElementId operand : element.operands) {
      const Known known = value_of(operand);
      operands.push_back(known.value);
      varies |= kernel_.sections[known.section].is_loop;
    }
    return emit(section_for(varies), dtype, Apply{node.primitive}, std::move(operands));
  }

  Known emit_index(const Index& index) {
    return emit(section_for(in_loop({index})), DType::Int64, Evaluate{affine_of(index)});
  }

  Affine offset_of(const View& view, const Point& point) {
    return affine_of(atoms_.linearize(point, view.strides) + Index{view.offset});
  }

  Affine affine_of(const Index& index) {
    Affine affine{index.constant, Sizes(axes_.size())};
    for (const auto& [atom, coefficient] : index.terms) {
      if (atoms_[atom].kind == Atom::Kind::Position) {
        affine.strides[std::ranges::find(axes_, atom) - axes_.begin()] = coefficient;
      } else {
        affine.terms.push_back({value_of_atom(atom), coefficient});
      }
    }
    return affine;
  }

  Register value_of_atom(AtomId id) {
    const Atom& atom = atoms_[id];
    if (atom.kind == Atom::Kind::Data) return value_of(atom.element).value;
    const auto known = atom_values_.find(id);
    if (known != atom_values_.end() && is_visible(known->second)) return known->second.value;
    if (atom.kind == Atom::Kind::Task) {
      return (atom_values_[id] = emit(section_for(false), DType::Int64, TaskNumber{})).value;
    }
    const Known dividend = emit_index(atom.dividend);
    const Known divisor = emit_index({atom.divisor});
    const Apply division{atom.kind == Atom::Kind::Quotient ? Primitive::Div : Primitive::Rem};
    return (atom_values_[id] =
                emit(dividend.section, DType::Int64, division, {dividend.value, divisor.value}))
        .value;
  }

  const Graph& graph_;
  const Fusion& fusion_;
  const Atoms& atoms_;
  const Nest& nest_;
  LoopAxes axes_;
  Kernel kernel_;
  std::unordered_map<ElementId, Facts> facts_;
  std::vector<ElementId> reductions_;
  std::unordered_map<ElementId, Known> values_;
  std::map<AtomId, Known> atom_values_;
  int recalled_rows_ = 0;
};

}  // namespace

Kernel lower(const Graph& graph, const Fusion& fusion, const Nest& nest) {
  return Lowering(graph, fusion, nest).run();
}

}  // namespace conformance::compiler::loops
