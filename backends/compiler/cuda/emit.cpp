#include "backends/compiler/cuda/emit.h"

#include <algorithm>
#include <set>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "backends/compiler/cuda/expressions.h"
#include "program/error.h"
#include "program/overloaded.h"

namespace conformance::compiler::cuda {
namespace {

using loops::Register;
using loops::Section;
using loops::Statement;

/// In the text, `b0` is a buffer, `s0` a symbol, `i0` an axis, `r0` a register, `total0` what the
/// fold into `r0` carries, and `row0` the values of `r0` that a later loop recalls.
class KernelWriter {
 public:
  KernelWriter(const loops::Plan& plan, const loops::Kernel& kernel, const Mapping& mapping)
      : plan_(plan), kernel_(kernel), mapping_(mapping) {
    for (const Section& section : kernel.sections) {
      for (const Statement& statement : section.statements) {
        if (std::holds_alternative<loops::Recall>(statement.operation))
          recalled_.insert(statement.operands[0]);
        if (const auto* store = std::get_if<loops::Store>(&statement.operation))
          written_.insert(store->buffer);
      }
    }
  }

  std::string write(const std::string& name, int symbol_count) && {
    open("extern \"C\" __global__ void __launch_bounds__({}) {}({})", mapping_.most_threads(), name,
         parameters(symbol_count));
    line("const index point = (index)thread_number() / {};", mapping_.team);
    line("const index points = {}{};", chunk_count(0, kernel_.grid_rank),
         mapping_.tiled_axis ? fmt::format(" * {}", tile_rows) : "");
    line("if (point >= points) return;");
    if (kernel_.rank() > kernel_.grid_rank)
      line("const int member = threadIdx.x % {};", mapping_.team);
    locate(mapping_.tiled_axis ? fmt::format("point / {}", tile_rows) : "point", 0,
           kernel_.grid_rank);
    for (const Register earlier : recalled_) {
      line("{} row{}[({} + {}) / {} * {}];", type_of(earlier), earlier, inner_chunks(),
           mapping_.team - 1, mapping_.team, mapping_.width);
    }
    if (kernel_.rank() == kernel_.grid_rank) {
      Section all;
      for (const Section& section : kernel_.sections) {
        all.statements.insert(all.statements.end(), section.statements.begin(),
                              section.statements.end());
      }
      write_chunk(all);
    } else {
      for (const Section& section : kernel_.sections) {
        section.is_loop ? write_loop(section)
                        : write_statements(section, {.guard = once_for_each_point()});
      }
    }
    close();
    return std::move(text_);
  }

 private:
  /// Where statements are being written.
  struct Context {
    /// The condition on stores and folds, if there is one.
    std::string guard;
    /// Within a chunk, at its element `k`.
    bool packed = false;
  };

  template <typename... Arguments>
  void line(fmt::format_string<Arguments...> pattern, Arguments&&... arguments) {
    text_ += std::string(2 * depth_, ' ') +
             fmt::format(pattern, std::forward<Arguments>(arguments)...) + '\n';
  }
  template <typename... Arguments>
  void open(fmt::format_string<Arguments...> pattern, Arguments&&... arguments) {
    line("{} {{", fmt::format(pattern, std::forward<Arguments>(arguments)...));
    ++depth_;
  }
  void close() {
    --depth_;
    line("}}");
  }

  std::string type_of(Register value) const { return type_name(kernel_.registers[value]); }

  std::string parameters(int symbol_count) const {
    std::vector<std::string> list;
    for (const loops::BufferId id : mapping_.buffers) {
      list.push_back(fmt::format("{}{}* __restrict__ b{}", written_.contains(id) ? "" : "const ",
                                 type_name(plan_.buffers[id].dtype), id));
    }
    for (int symbol = 0; symbol < symbol_count; ++symbol)
      list.push_back(fmt::format("int64 s{}", symbol));
    if (mapping_.may_split) list.emplace_back("char* partials, int64 splits, int64 phase");
    return fmt::format("{}", fmt::join(list, ", "));
  }

  // Positions. The last axis is counted in chunks of `width` elements, and a tiled one in tiles.

  std::string chunks_along(int axis) const {
    const Size& extent = kernel_.extents[axis];
    const int width = axis == kernel_.rank() - 1    ? mapping_.width
                      : axis == mapping_.tiled_axis ? tile_rows
                                                    : 1;
    if (extent.is_constant()) return fmt::format("{}", (extent.constant() + width - 1) / width);
    return fmt::format("((index){} / {})", expression(extent + (width - 1)), width);
  }

  std::string chunk_count(int first_axis, int end_axis) const {
    std::string text = "(index)1";
    for (int axis = first_axis; axis < end_axis; ++axis) text += " * " + chunks_along(axis);
    return text;
  }

  std::string inner_chunks() const { return chunk_count(kernel_.grid_rank, kernel_.rank()); }

  /// Defines the axes from a number that counts their chunks in row-major order.
  void locate(std::string number, int first_axis, int end_axis) {
    for (int axis = end_axis - 1; axis >= first_axis; --axis) {
      const std::string position =
          axis == first_axis ? number : number + " % " + chunks_along(axis);
      if (axis == kernel_.rank() - 1 && mapping_.width > 1) {
        line("const index first = {} * {};", position, mapping_.width);
      } else if (axis == mapping_.tiled_axis) {
        line("const index i{0} = {1} * {2} + point % {2};", axis, position, tile_rows);
        line("if (i{} >= {}) return;", axis, expression(kernel_.extents[axis]));
      } else {
        line("const index i{} = {};", axis, position);
      }
      number += " / " + chunks_along(axis);
    }
  }

  /// An offset fits an index, as its buffer does. Any other integer may not.
  enum class Use { Offset, OffsetOfChunk, Value };

  std::string offset(const loops::Affine& affine, Use use = Use::Offset) const {
    std::vector<std::string> terms;
    const auto add = [&](const std::string& value, const Size& scale) {
      if (scale != 0) terms.push_back(scale == 1 ? value : value + " * " + expression(scale));
    };
    for (int axis = 0; axis < kernel_.rank(); ++axis) {
      add(use == Use::OffsetOfChunk && axis == kernel_.rank() - 1
              ? "first"
              : fmt::format("{}i{}", use == Use::Value ? "(int64)" : "", axis),
          affine.strides[axis]);
    }
    for (const auto& [value, scale] : affine.terms) add(fmt::format("r{}", value), scale);
    if (affine.constant != 0 || terms.empty()) terms.push_back(expression(affine.constant));
    return fmt::format("({})", fmt::join(terms, " + "));
  }

  // Loops.

  std::string once_for_each_point() const {
    if (!mapping_.may_split) return mapping_.team > 1 ? "member == 0" : "";
    return fmt::format("member == 0 && phase == {}", mapping_.loops);
  }

  void for_each_fold(const Section& section, const auto& action) const {
    for (const Statement& statement : section.statements) {
      if (const auto* fold = std::get_if<loops::Accumulate>(&statement.operation)) {
        action(statement.results,
               fold_text(fold->combiner, kernel_.registers[statement.results[0]]));
      }
    }
  }

  void write_loop(const Section& section) {
    for_each_fold(section, [&](const auto& results, const FoldText& fold) {
      line("{} total{} = {};", fold.type, results[0], fold.identity);
    });
    if (kernel_.ordered) {
      write_scan(section);
    } else if (mapping_.may_split) {
      write_split_loop(section);
    } else {
      write_iterations(section, "member", fmt::format("{}", mapping_.team));
      fold_team(section);
    }
    for_each_fold(section, [&](const auto& results, const FoldText&) {
      define(results, fmt::format("total{}", results[0]));
    });
    ++loops_done_;
  }

  bool is_compensated(const Statement& statement) const {
    const auto* fold = std::get_if<loops::Accumulate>(&statement.operation);
    return mapping_.compensates && fold && fold->combiner == Combiner::Sum &&
           kernel_.registers[statement.results[0]] == DType::Float32;
  }

  void write_iterations(const Section& section, const std::string& start, const std::string& step) {
    for (const Statement& fold : section.statements) {
      if (is_compensated(fold)) line("LongSum sum{};", fold.results[0]);
    }
    // Unrolling keeps a recalled row in registers.
    if (!recalled_.empty()) {
      line("#pragma unroll");
      open("for (int turn = 0; turn < ({} + {}) / {}; ++turn)", inner_chunks(), mapping_.team - 1,
           mapping_.team);
      line("const index chunk = member + turn * {};", mapping_.team);
      line("if (chunk >= {}) break;", inner_chunks());
    } else {
      // A thread of a team loads packs, and so needs fewer turns in flight to hide their latency.
      line("#pragma unroll {}", mapping_.team == 1 ? 4 : 2);
      open("for (index chunk = {}; chunk < {}; chunk += {})", start, inner_chunks(), step);
    }
    locate("chunk", kernel_.grid_rank, kernel_.rank());
    write_chunk(section);
    close();
    for (const Statement& fold : section.statements) {
      if (is_compensated(fold)) line("total{0} = sum{0}.total();", fold.results[0]);
    }
  }

  void fold_team(const Section& section) {
    if (mapping_.team == 1) return;
    for_each_fold(section, [&](const auto& results, const FoldText& fold) {
      line("total{0} = fold_team<{1}, {2}>(total{0});", results[0], mapping_.team, fold.join);
    });
  }

  /// A launch with one split has the last phase alone, which then runs every loop.
  void write_split_loop(const Section& section) {
    const int first_fold = folds_done_;
    const auto for_each_partial = [&](const std::string& split, const auto& action) {
      folds_done_ = first_fold;
      for_each_fold(section, [&](const auto& results, const FoldText& fold) {
        action(results[0], fold,
               fmt::format("({}*)(partials + {} * splits * points) + {} * points + point",
                           fold.type, folds_done_++ * partial_bytes, split));
      });
    };
    open("if (splits == 1 || phase == {})", loops_done_);
    write_iterations(section, fmt::format("member + (index)blockIdx.y * {}", mapping_.team),
                     fmt::format("(index)splits * {}", mapping_.team));
    close();
    open("else");
    line("#pragma unroll 16");
    open("for (int split = member; split < splits; split += {})", mapping_.team);
    for_each_partial("split", [&](Register result, const FoldText& fold, const std::string& place) {
      line("total{0} = {1}::join(total{0}, load({2}));", result, fold.join, place);
    });
    close();
    close();
    fold_team(section);
    open("if (phase == {})", loops_done_);
    for_each_partial("blockIdx.y", [&](Register result, const FoldText&, const std::string& place) {
      line("if (member == 0) store({}, total{});", place, result);
    });
    line("return;");
    close();
  }

  /// The whole team takes each step, as all must join in a scan. Past the end it repeats the last.
  void write_scan(const Section& section) {
    open("for (index turn = 0; turn * {} < {}; ++turn)", mapping_.team, inner_chunks());
    line("const bool inside = member + turn * {} < {};", mapping_.team, inner_chunks());
    line("const index chunk = inside ? member + turn * {} : {} - 1;", mapping_.team,
         inner_chunks());
    locate("chunk", kernel_.grid_rank, kernel_.rank());
    write_statements(section, {.guard = "inside"});
    close();
  }

  /// A thread's neighbouring elements. What is contiguous moves in packs, before and after.
  void write_chunk(const Section& section) {
    if (mapping_.width == 1) return write_statements(section, {});
    const Size& extent = kernel_.extents.back();
    line("const int count = {};",
         extent.divided_by(mapping_.width)
             ? fmt::format("{}", mapping_.width)
             : fmt::format("lesser<index>({}, {} - first)", mapping_.width, expression(extent)));
    const auto transfer = [&](const Statement& access, loops::BufferId buffer, const char* method) {
      line("{}.{}(b{} + {}, count * {});", pack_of(access), method, buffer,
           offset(*access.affine(), Use::OffsetOfChunk),
           access.results.size() + access.operands.size());
    };
    for (const Statement& access : section.statements) {
      if (!is_contiguous(access)) continue;
      const auto& registers = access.results.empty() ? access.operands : access.results;
      line("Pack<{}, {}> {};", type_of(registers[0]), mapping_.width * registers.size(),
           pack_of(access));
      if (const auto* load = std::get_if<loops::Load>(&access.operation))
        transfer(access, load->buffer, "read");
    }
    line("#pragma unroll");
    open("for (int k = 0; k < {}; ++k)", mapping_.width);
    line("if (k >= count) break;");
    line("const index i{} = first + k;", kernel_.rank() - 1);
    write_statements(section, {.packed = true});
    close();
    for (const Statement& access : section.statements) {
      const auto* store = std::get_if<loops::Store>(&access.operation);
      if (store && is_contiguous(access)) transfer(access, store->buffer, "write");
    }
  }

  std::string pack_of(const Statement& access) {
    return fmt::format("pack{}", packs_.try_emplace(&access, packs_.size()).first->second);
  }

  // Statements.

  void define(const std::vector<Register>& results, const std::string& value) {
    for (std::size_t part = 0; part < results.size(); ++part) {
      line("const {} r{} = {}{};", type_of(results[part]), results[part], value,
           results.size() == 1 ? ""
           : part == 0         ? ".re"
                               : ".im");
    }
  }

  void write_statements(const Section& section, const Context& context) {
    const std::string place_in_row =
        context.packed ? fmt::format("turn * {} + k", mapping_.width) : "turn";
    for (const Statement& statement : section.statements) {
      std::vector<std::string> operands(statement.operands.size());
      std::ranges::transform(statement.operands, operands.begin(),
                             [](Register value) { return fmt::format("r{}", value); });
      const auto is = [&](const std::string& value) { define(statement.results, value); };
      const auto dtype = [&] { return kernel_.registers[statement.results[0]]; };
      std::visit(
          Overloaded{
              [&](const loops::Literal& constant) { is(literal(dtype(), constant.value)); },
              [&](const loops::Evaluate& evaluate) { is(offset(evaluate.value, Use::Value)); },
              [&](const loops::TaskNumber&) { throw InternalError("a GPU has no tasks"); },
              [&](const loops::Apply& step) {
                const DType from = kernel_.registers[statement.operands.back()];
                is(step.primitive == Primitive::Convert ? convert(operands[0], from, dtype())
                                                        : apply(step.primitive, from, operands));
              },
              [&](const loops::Load& access) { write_load(statement, access, context); },
              [&](const loops::Store& access) { write_store(statement, access, context); },
              [&](const loops::Accumulate& fold) {
                write_fold(statement, fold.combiner, operands);
              },
              [&](const loops::Recall&) {
                is(fmt::format("at(row{}, {})", statement.operands[0], place_in_row));
              },
          },
          statement.operation);
      for (const Register result : statement.results) {
        if (recalled_.contains(result)) line("at(row{0}, {1}) = r{0};", result, place_in_row);
      }
    }
  }

  void write_load(const Statement& statement, const loops::Load& access, const Context& context) {
    const std::size_t parts = statement.results.size();
    for (std::size_t part = 0; part < parts; ++part) {
      const Register result = statement.results[part];
      const std::string value =
          context.packed && is_contiguous(statement)
              ? fmt::format("{}.items[k * {} + {}]", pack_of(statement), parts, part)
              : fmt::format("load(b{} + {} + {})", access.buffer, offset(access.offset), part);
      define({result}, kernel_.registers[result] == DType::Bool ? value + " != 0" : value);
    }
  }

  void write_store(const Statement& statement, const loops::Store& access, const Context& context) {
    const std::size_t parts = statement.operands.size();
    const std::string guard = context.guard.empty() ? "" : fmt::format("if ({}) ", context.guard);
    for (std::size_t part = 0; part < parts; ++part) {
      if (context.packed && is_contiguous(statement)) {
        line("{}.items[k * {} + {}] = r{};", pack_of(statement), parts, part,
             statement.operands[part]);
      } else {
        line("{}{}(b{} + {} + {}, r{});", guard, access.add ? "add_to" : "store", access.buffer,
             offset(access.offset), part, statement.operands[part]);
      }
    }
  }

  void write_fold(const Statement& statement, Combiner combiner,
                  const std::vector<std::string>& operands) {
    const Register result = statement.results[0];
    const FoldText fold = fold_text(combiner, kernel_.registers[result]);
    const std::string term = operands.size() == 1
                                 ? operands[0]
                                 : fmt::format("{}{{{}}}", fold.type, fmt::join(operands, ", "));
    if (is_compensated(statement)) return line("sum{}.add({});", result, term);
    if (!kernel_.ordered)
      return line("total{0} = {1}::join(total{0}, {2});", result, fold.join, term);
    line("const {0} running{1} = scan_team<{2}, {3}>(inside ? {4} : {5}, total{1});", fold.type,
         result, mapping_.team, fold.join, term, fold.identity);
    define(statement.results, fmt::format("running{}", result));
  }

  const loops::Plan& plan_;
  const loops::Kernel& kernel_;
  const Mapping& mapping_;
  std::set<Register> recalled_;
  std::set<loops::BufferId> written_;
  std::map<const Statement*, std::size_t> packs_;
  std::string text_;
  int depth_ = 0;
  int loops_done_ = 0;
  int folds_done_ = 0;
};

}  // namespace

std::string emit_kernel(const std::string& name, const loops::Plan& plan,
                        const loops::Kernel& kernel, const Mapping& mapping, int symbol_count) {
  return KernelWriter(plan, kernel, mapping).write(name, symbol_count);
}

}  // namespace conformance::compiler::cuda
