#include "backends/compiler/cpu/emit.h"

#include <algorithm>
#include <map>

#include <llvm/IR/Module.h>

#include "backends/compiler/cpu/code.h"
#include "backends/compiler/runtime/launch.h"
#include "program/overloaded.h"

namespace conformance::compiler::cpu {
namespace {

using llvm::Value;
using loops::Lanes;
using loops::Register;
using loops::Section;
using loops::Statement;
using Body = llvm::function_ref<void()>;

/// Enough lanes to fill a vector with float32, unless the kernel has only wider numbers.
unsigned lane_count(const loops::Kernel& kernel, const Target& target) {
  const bool is_narrow = std::ranges::any_of(
      kernel.registers, [](DType dtype) { return dtype != DType::Bool && size_of(dtype) < 8; });
  return target.vector_bytes / (is_narrow ? 4 : 8);
}

class KernelEmitter {
 public:
  KernelEmitter(llvm::Module& module, const loops::Kernel& kernel, const std::string& name,
                Machine machine, bool streams)
      : code_(module, target_of(machine.instructions)),
        kernel_(kernel),
        effort_(machine.effort),
        streams_(streams),
        width_(kernel.lanes == Lanes::None ? 1 : lane_count(kernel, code_.target)),
        positions_(kernel.rank()),
        values_(kernel.registers.size()) {
    llvm::Type* pointer = code_.getPtrTy();
    llvm::Type* integer = code_.getInt64Ty();
    function_ = llvm::Function::Create(
        llvm::FunctionType::get(code_.getVoidTy(), {pointer, pointer, integer, integer, integer},
                                false),
        llvm::Function::ExternalLinkage, name, module);
    function_->setDoesNotThrow();
  }

  void run() {
    llvm::BasicBlock* entry = new_block();
    llvm::BasicBlock* start = new_block();
    code_.SetInsertPoint(entry);
    setup_ = code_.CreateBr(start);
    code_.SetInsertPoint(start);
    allocate_rows();
    emit_axes(0, kernel_.grid_rank, [&] {
      for (const Section& section : kernel_.sections) {
        section.is_loop ? emit_loop(section) : emit_statements(section);
      }
    });
    if (streams_) code_.CreateFence(llvm::AtomicOrdering::SequentiallyConsistent);
    code_.CreateRetVoid();
  }

 private:
  enum Argument { Buffers, Symbols, Begin, End, Task };

  // Control flow.

  llvm::BasicBlock* new_block() {
    return llvm::BasicBlock::Create(code_.getContext(), "", function_);
  }

  void emit_if(Value* test, Body body) {
    if (const auto* known = llvm::dyn_cast<llvm::ConstantInt>(test)) {
      if (known->isOne()) body();
      return;
    }
    llvm::BasicBlock* then = new_block();
    llvm::BasicBlock* after = new_block();
    code_.CreateCondBr(test, then, after);
    code_.SetInsertPoint(then);
    body();
    code_.CreateBr(after);
    code_.SetInsertPoint(after);
  }

  void emit_for(int axis, Value* begin, Value* end, unsigned step, Body body) {
    emit_if(code_.CreateICmpSLT(begin, end), [&] {
      positions_[axis] = begin;
      const auto* known_end = llvm::dyn_cast<llvm::ConstantInt>(end);
      if (known_end && known_end->getZExtValue() <= step) return body();

      llvm::BasicBlock* before = code_.GetInsertBlock();
      llvm::BasicBlock* top = new_block();
      code_.CreateBr(top);
      code_.SetInsertPoint(top);
      llvm::PHINode* position = code_.CreatePHI(code_.getInt64Ty(), 2);
      positions_[axis] = position;
      body();
      Value* next = code_.CreateNSWAdd(position, code_.getInt64(step));
      position->addIncoming(begin, before);
      position->addIncoming(next, code_.GetInsertBlock());
      llvm::BasicBlock* after = new_block();
      code_.CreateCondBr(code_.CreateICmpSLT(next, end), top, after);
      code_.SetInsertPoint(after);
    });
  }

  /// Repeats `body` over axes [axis, end_axis).
  void emit_axes(int axis, int end_axis, Body body) {
    if (axis == end_axis) return body();
    const bool is_shared = axis == runtime::task_axis(kernel_);
    Value* begin = is_shared ? function_->getArg(Begin) : static_cast<Value*>(code_.getInt64(0));
    Value* end = is_shared ? function_->getArg(End) : value_of(kernel_.extents[axis]);
    if (axis == kernel_.lane_axis()) return emit_lanes(axis, begin, end, body);
    emit_for(axis, begin, end, 1, [&] { emit_axes(axis + 1, end_axis, body); });
  }

  void emit_lanes(int axis, Value* begin, Value* end, Body body) {
    const auto with_count = [&](Value* count) {
      lanes_ = {width_, count ? code_.CreateTrunc(count, code_.getInt32Ty()) : nullptr};
      body();
      lanes_ = {};
    };
    const auto whole_vector = [&] { with_count(nullptr); };
    if (kernel_.extents[axis].divided_by(width_)) {
      return emit_for(axis, begin, end, width_, whole_vector);
    }
    if (effort_ == Effort::Quick) {
      // One masked body is half the code of a whole one and a tail.
      return emit_for(axis, begin, end, width_, [&] {
        Value* rest = code_.CreateSub(end, positions_[axis]);
        Value* width = code_.getInt64(width_);
        with_count(code_.CreateSelect(code_.CreateICmpSLT(rest, width), rest, width));
      });
    }
    static_assert(runtime::task_alignment % 16 == 0, "`begin` must be a multiple of any width");
    Value* rest = code_.CreateAnd(end, width_ - 1);
    Value* tail = code_.CreateSub(end, rest);
    emit_for(axis, begin, tail, width_, whole_vector);
    emit_if(code_.CreateIsNotNull(rest), [&] {
      positions_[axis] = tail;
      with_count(rest);
    });
  }

  void emit_loop(const Section& section) {
    const auto each_fold = [&](const auto& action) {
      for (const Statement& statement : section.statements) {
        if (const auto* fold = std::get_if<loops::Accumulate>(&statement.operation)) {
          action(statement, fold->combiner);
        }
      }
    };
    each_fold([&](const Statement& statement, Combiner combiner) {
      set_totals(statement, identity(code_, combiner, dtype_of(statement)));
    });
    emit_axes(kernel_.grid_rank, kernel_.rank(), [&] { emit_statements(section); });
    each_fold([&](const Statement& statement, Combiner combiner) {
      const Operands totals = totals_of(statement);
      assign(statement, kernel_.lanes == Lanes::Inner
                            ? combine_lanes(code_, combiner, dtype_of(statement), totals)
                            : totals);
    });
  }

  // Statements.

  void emit_statements(const Section& section) {
    for (const Statement& statement : section.statements) {
      assign(statement, emit(statement));
      for (const Register result : statement.results) {
        if (!rows_.contains(result)) continue;
        code_.CreateStore(spread(code_, values_[result], width_), place_in_row(result));
      }
    }
  }

  Operands emit(const Statement& statement) {
    Operands operands;
    for (const Register operand : statement.operands) operands.push_back(values_[operand]);
    const DType dtype = dtype_of(statement);
    return std::visit(
        Overloaded{
            [&](const loops::Literal& literal) -> Operands {
              return {constant(code_, dtype, literal.value)};
            },
            [&](const loops::Evaluate& evaluate) -> Operands {
              return {materialize(code_, index_of(evaluate.value), width_)};
            },
            [&](const loops::TaskNumber&) -> Operands { return {function_->getArg(Task)}; },
            [&](const loops::Apply& step) -> Operands {
              const DType from = kernel_.registers[statement.operands.back()];
              return {step.primitive == Primitive::Convert
                          ? convert(code_, operands[0], from, dtype)
                          : apply(code_, step.primitive, from, operands)};
            },
            [&](const loops::Load& access) {
              return load(code_, dtype, buffer(access.buffer), index_of(access.offset), lanes_,
                          statement.results.size());
            },
            [&](const loops::Store& access) {
              emit_store(access, dtype, operands);
              return Operands{};
            },
            [&](const loops::Accumulate& fold) {
              return emit_fold(statement, fold.combiner, operands);
            },
            [&](const loops::Recall&) -> Operands {
              const Register earlier = statement.operands[0];
              return {code_.CreateLoad(vector_type(earlier), place_in_row(earlier))};
            },
        },
        statement.operation);
  }

  void emit_store(const loops::Store& access, DType dtype, Operands values) {
    Value* address = buffer(access.buffer);
    const LaneIndex index = index_of(access.offset);
    if (access.add) {
      const Operands before = load(code_, dtype, address, index, lanes_, 1);
      values = combine(code_, Combiner::Sum, dtype, before, values);
    }
    store(code_, dtype, address, index, lanes_, std::move(values), streams_ && !access.add);
  }

  Operands emit_fold(const Statement& statement, Combiner combiner, const Operands& operands) {
    const Operands before = totals_of(statement);
    Operands after = combine(code_, combiner, dtype_of(statement), before, operands);
    // Idle lanes along the grid are never stored, but those along the loop join the total.
    if (Value* mask = kernel_.lanes == Lanes::Inner ? mask_of(code_, lanes_) : nullptr) {
      for (std::size_t part = 0; part < after.size(); ++part) {
        after[part] = code_.CreateSelect(mask, after[part], before[part]);
      }
    }
    set_totals(statement, after);
    return after;
  }

  void assign(const Statement& statement, const Operands& results) {
    for (std::size_t index = 0; index < results.size(); ++index) {
      values_[statement.results[index]] = results[index];
    }
  }

  /// The dtype of what a statement gives or, if it gives nothing, takes.
  DType dtype_of(const Statement& statement) const {
    return kernel_
        .registers[(statement.results.empty() ? statement.operands : statement.results)[0]];
  }

  // The stack: running totals, and rows that a later loop recalls.

  llvm::Type* vector_type(Register value) {
    return with_lanes(type_of(code_, kernel_.registers[value]), width_);
  }

  Value* total_of(Register result) {
    Value*& total = totals_[result];
    if (!total) total = at_entry([&] { return code_.CreateAlloca(vector_type(result)); });
    return total;
  }

  Operands totals_of(const Statement& fold) {
    Operands totals;
    for (const Register result : fold.results) {
      totals.push_back(code_.CreateLoad(vector_type(result), total_of(result)));
    }
    return totals;
  }

  void set_totals(const Statement& fold, const Operands& totals) {
    for (std::size_t part = 0; part < totals.size(); ++part) {
      code_.CreateStore(spread(code_, totals[part], width_), total_of(fold.results[part]));
    }
  }

  /// How many iterations an inner axis of a known size takes.
  std::int64_t iterations_of(int axis) const {
    const std::int64_t step = axis == kernel_.lane_axis() ? width_ : 1;
    return (kernel_.extents[axis].constant() + step - 1) / step;
  }

  void allocate_rows() {
    for (const Section& section : kernel_.sections) {
      for (const Statement& statement : section.statements) {
        if (!std::holds_alternative<loops::Recall>(statement.operation)) continue;
        std::int64_t length = 1;
        for (int axis = kernel_.grid_rank; axis < kernel_.rank(); ++axis) {
          length *= iterations_of(axis);
        }
        const Register earlier = statement.operands[0];
        rows_[earlier] = at_entry(
            [&] { return code_.CreateAlloca(llvm::ArrayType::get(vector_type(earlier), length)); });
      }
    }
  }

  Value* place_in_row(Register value) {
    Value* iteration = code_.getInt64(0);
    for (int axis = kernel_.grid_rank; axis < kernel_.rank(); ++axis) {
      Value* position = positions_[axis];
      if (axis == kernel_.lane_axis()) position = code_.CreateLShr(position, llvm::Log2_32(width_));
      iteration = add_product(position, iteration, iterations_of(axis));
    }
    return code_.CreateGEP(vector_type(value), rows_[value], iteration);
  }

  // Arguments and indices.

  Value* at_entry(const auto& build) {
    const llvm::IRBuilderBase::InsertPointGuard guard(code_);
    code_.SetInsertPoint(setup_);
    return build();
  }

  Value* entry_of(Argument table, llvm::Type* type, int index) {
    Value*& entry = entries_[{table, index}];
    if (entry) return entry;
    return entry = at_entry([&] {
             return code_.CreateLoad(
                 type, code_.CreateConstGEP1_64(type, function_->getArg(table), index));
           });
  }

  Value* buffer(loops::BufferId id) { return entry_of(Buffers, code_.getPtrTy(), id); }

  Value* value_of(const Size& size) {
    Value* sum = code_.getInt64(size.constant());
    for (const Size::Term& term : size.terms()) {
      Value* product = nullptr;
      for (const int symbol : term.symbols) {
        Value* factor = entry_of(Symbols, code_.getInt64Ty(), symbol);
        product = product ? code_.CreateMul(product, factor) : factor;
      }
      sum = add_product(sum, product, term.coefficient);
    }
    return sum;
  }

  /// `sum + value * factor`, without the trivial steps, which quick code generation would keep.
  Value* add_product(Value* sum, Value* value, const Size& factor) {
    if (factor == 0) return sum;
    if (factor != 1)
      value = code_.CreateMul(value, spread(code_, value_of(factor), lanes_of(value)));
    const auto* known = llvm::dyn_cast_or_null<llvm::Constant>(sum);
    return !sum || (known && known->isNullValue()) ? value : code_.CreateAdd(sum, value);
  }

  LaneIndex index_of(const loops::Affine& affine) {
    const int lane_axis = kernel_.lane_axis();
    LaneIndex index{value_of(affine.constant),
                    value_of(lane_axis < 0 ? 0 : affine.strides[lane_axis])};
    for (int axis = 0; axis < kernel_.rank(); ++axis) {
      index.first = add_product(index.first, positions_[axis], affine.strides[axis]);
    }
    for (const auto& [value, scale] : affine.terms) {
      Value*& sum = lanes_of(values_[value]) == 1 ? index.first : index.irregular;
      sum = add_product(sum, values_[value], scale);
    }
    return index;
  }

  Code code_;
  const loops::Kernel& kernel_;
  const Effort effort_;
  const bool streams_;
  const unsigned width_;
  llvm::Function* function_;
  /// The end of the entry block.
  llvm::Instruction* setup_ = nullptr;
  ActiveLanes lanes_;
  /// For each axis. Along the lanes, it is that of the first.
  std::vector<Value*> positions_;
  std::vector<Value*> values_;
  std::map<Register, Value*> totals_;
  std::map<Register, Value*> rows_;
  std::map<std::pair<Argument, int>, Value*> entries_;
};

}  // namespace

void emit_kernel(llvm::Module& module, const loops::Kernel& kernel, const std::string& name,
                 Machine machine, bool streams) {
  KernelEmitter(module, kernel, name, machine, streams).run();
}

}  // namespace conformance::compiler::cpu
