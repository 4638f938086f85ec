#include <algorithm>

#include <fmt/format.h>

#include "backends/compiler/loops/plan.h"
#include "program/error.h"
#include "program/overloaded.h"

namespace conformance::compiler::loops {
namespace {

class Verifier {
 public:
  explicit Verifier(const Plan& plan)
      : plan_(plan), is_written_(plan.buffers.size()), tenants_(plan.slots, -1) {}

  void run() {
    for (; step_ < plan_.steps.size(); ++step_) {
      const Step& step = plan_.steps[step_];
      claim_slots(buffers_of(step));
      std::visit([&](const auto& each) { check(each); }, step);
      for (const BufferId id : written_now_) is_written_[id] = true;
      written_now_.clear();
    }
    for (std::size_t id = 0; id < plan_.buffers.size(); ++id) {
      const Buffer& buffer = plan_.buffers[id];
      require(buffer.role != Buffer::Role::Output || is_written_[id] || buffer.elements == 0,
              "an output is never written");
    }
  }

 private:
  enum class Scope { Unassigned, Kernel, ThisLoop, Folding, EarlierLoop };

  void require(bool holds, std::string_view problem) const {
    if (!holds) throw InternalError(fmt::format("loops, step {}: {}\n{}", step_, problem, plan_));
  }

  void claim_slots(const std::vector<BufferId>& used) {
    for (const BufferId id : used) {
      require(id >= 0 && id < plan_.buffers.size(), "no such buffer");
      const Buffer& buffer = plan_.buffers[id];
      if (buffer.role != Buffer::Role::Temporary) continue;
      require(buffer.index >= 0 && buffer.index < plan_.slots, "no such slot");
      if (!is_written_[id]) tenants_[buffer.index] = id;
    }
    for (const BufferId id : used) {
      const Buffer& buffer = plan_.buffers[id];
      require(buffer.role != Buffer::Role::Temporary || tenants_[buffer.index] == id,
              "two live temporaries share a slot");
    }
  }

  void read(BufferId id, DType dtype) const {
    require(plan_.buffers[id].dtype == dtype, "a buffer is read as another dtype");
    require(plan_.buffers[id].role == Buffer::Role::Input || is_written_[id] ||
                plan_.buffers[id].elements == 0,
            "a buffer is read before it is written");
  }

  void write(BufferId id, DType dtype) {
    require(plan_.buffers[id].dtype == dtype, "a buffer is written as another dtype");
    require(plan_.buffers[id].role != Buffer::Role::Input, "an input is written");
    written_now_.push_back(id);
  }

  void check(const Call& call) {
    for (const auto& [type, view] : call.operands) {
      read(view.buffer, real_dtype(type.dtype));
      require(is_row_major(view, type) ||
                  (call.primitive == Primitive::Matmul && is_blas_layout(view, type)),
              "the library can't take an operand's layout");
    }
    require(is_row_major(call.result.view, call.result.type), "a call's result isn't row-major");
    write(call.result.view.buffer, real_dtype(call.result.type.dtype));
  }

  void check(const Kernel& kernel) {
    require(kernel.lanes != Lanes::Grid || kernel.grid_rank > 0, "lanes on an absent grid");
    require(kernel.lanes != Lanes::Inner || (kernel.rank() > kernel.grid_rank && !kernel.ordered),
            "lanes on an absent or ordered loop");
    require(kernel.lanes == Lanes::None || !kernel.collides, "lanes on colliding stores");
    scopes_.assign(kernel.registers.size(), Scope::Unassigned);
    for (const Section& section : kernel.sections) {
      require(!section.is_loop || kernel.rank() > kernel.grid_rank, "a loop without axes");
      for (const Statement& statement : section.statements) {
        check_scopes(kernel, section, statement);
        check_types(kernel, statement);
      }
      std::ranges::replace(scopes_, Scope::ThisLoop, Scope::EarlierLoop);
      std::ranges::replace(scopes_, Scope::Folding, Scope::Kernel);
    }
  }

  void check_scopes(const Kernel& kernel, const Section& section, const Statement& statement) {
    const auto use = [&](Register value) {
      const Scope scope = scopes_.at(value);
      require(scope == Scope::Kernel || scope == Scope::ThisLoop ||
                  (scope == Scope::Folding && kernel.ordered),
              "a register is out of scope");
    };
    if (std::holds_alternative<Recall>(statement.operation)) {
      const Scope scope = scopes_.at(statement.operands.at(0));
      require(section.is_loop && (scope == Scope::EarlierLoop || scope == Scope::Kernel),
              "a recall of what no earlier loop computed");
    } else {
      std::ranges::for_each(statement.operands, use);
    }
    if (const Affine* affine = statement.affine()) {
      require(affine->strides.size() == kernel.extents.size(), "not one stride for each axis");
      for (int axis = kernel.grid_rank; axis < kernel.rank(); ++axis) {
        require(section.is_loop || affine->strides[axis] == 0, "an inner axis outside a loop");
      }
      for (const Affine::Term& term : affine->terms) {
        use(term.value);
        require(kernel.registers[term.value] == DType::Int64, "an index isn't int64");
      }
    }
    const bool folds = std::holds_alternative<Accumulate>(statement.operation);
    require(section.is_loop || !folds, "a fold outside a loop");
    for (const Register result : statement.results) {
      require(scopes_.at(result) == Scope::Unassigned, "a register is assigned twice");
      scopes_[result] =
          folds ? Scope::Folding : (section.is_loop ? Scope::ThisLoop : Scope::Kernel);
    }
  }

  void check_types(const Kernel& kernel, const Statement& statement) {
    const auto dtype_of = [&](Register value) { return kernel.registers[value]; };
    const auto all_are = [&](std::span<const Register> values, DType dtype) {
      require(std::ranges::count(values, dtype, dtype_of) == values.size(), "dtypes disagree");
    };
    const std::span<const Register> results = statement.results;
    const std::span<const Register> operands = statement.operands;
    std::visit(Overloaded{
                   [&](const Literal&) {},
                   [&](const Evaluate&) { all_are(results, DType::Int64); },
                   [&](const TaskNumber&) { all_are(results, DType::Int64); },
                   [&](const Apply& apply) {
                     require(
                         is_elementwise(apply.primitive) && apply.primitive < Primitive::Complex,
                         "not a real elementwise primitive");
                     if (apply.primitive == Primitive::Convert) return;
                     const DType dtype = dtype_of(operands.back());
                     const std::size_t tests = apply.primitive == Primitive::Select ? 1 : 0;
                     all_are(operands.first(tests), DType::Bool);
                     all_are(operands.subspan(tests), dtype);
                     all_are(results, is_comparison(apply.primitive) ? DType::Bool : dtype);
                   },
                   [&](const Load& load) {
                     for (const Register result : results) read(load.buffer, dtype_of(result));
                   },
                   [&](const Store& store) {
                     for (const Register value : operands) {
                       if (store.add) read(store.buffer, dtype_of(value));
                       write(store.buffer, dtype_of(value));
                     }
                   },
                   [&](const auto& /*fold or recall*/) {
                     require(results.size() == operands.size(), "not one result for each operand");
                     all_are(results, dtype_of(operands.front()));
                   },
               },
               statement.operation);
  }

  const Plan& plan_;
  std::size_t step_ = 0;
  std::vector<bool> is_written_;
  std::vector<BufferId> written_now_;
  std::vector<BufferId> tenants_;
  std::vector<Scope> scopes_;
};

}  // namespace

void verify(const Plan& plan) { Verifier(plan).run(); }

}  // namespace conformance::compiler::loops
