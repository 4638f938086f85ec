#pragma once

#include <string>
#include <variant>
#include <vector>

#include "backends/compiler/ir/graph.h"
#include "backends/compiler/loops/view.h"

/// The loop IR and the launch plan. Neither knows a machine: a back end maps a kernel's grid to
/// threads, and its `Lanes` to vector lanes or to the threads of a block.
namespace conformance::compiler::loops {

using compiler::format_as;

/// A position in `Kernel::registers`. Each is assigned by one statement.
using Register = int;

/// An integer: `constant`, plus each axis's position times its stride, plus scaled registers.
struct Affine {
  struct Term {
    Register value;
    Size scale;

    friend bool operator==(const Term&, const Term&) = default;
  };

  Size constant;
  Sizes strides;
  std::vector<Term> terms;
};

/// A kernel's grid is run as at most this many tasks.
inline constexpr int max_tasks = 32;

struct Literal {
  Scalar value;
};

struct Evaluate {
  Affine value;
};

/// A number below `max_tasks` that no other running task has.
struct TaskNumber {};

/// An elementwise primitive on real operands.
struct Apply {
  Primitive primitive;
};

/// Reads one element for each result, from adjacent places that the kernel never writes.
struct Load {
  BufferId buffer;
  Affine offset;
};

/// Writes the operands to adjacent places, or adds them to what is there.
struct Store {
  BufferId buffer;
  Affine offset;
  bool add = false;
};

/// Folds the operands over the iterations of its loop. The results are the final values after the
/// loop and, if the kernel is `ordered`, the running values within it.
struct Accumulate {
  Combiner combiner;
};

/// The value that the operand, which belongs to an earlier loop, had at the same position.
struct Recall {};

using Operation =
    std::variant<Literal, Evaluate, TaskNumber, Apply, Load, Store, Accumulate, Recall>;

struct Statement {
  Operation operation;
  std::vector<Register> results;
  std::vector<Register> operands;

  /// The operation's offset or value, if it has one.
  const Affine* affine() const;
  Affine* affine();
};

/// Statements that run once for each point of the grid or, in a loop, once for each point of the
/// inner axes too.
struct Section {
  bool is_loop = false;
  std::vector<Statement> statements;
};

/// Which axis has its iterations run side by side: the last of the grid, or the last inner one.
enum class Lanes { None, Grid, Inner };

struct Kernel {
  /// The first `grid_rank` axes are the grid, outermost first. The rest are the inner axes.
  Sizes extents;
  int grid_rank = 0;
  Lanes lanes = Lanes::None;
  /// The inner iterations must run in order.
  bool ordered = false;
  /// Points of the grid may store to the same place.
  bool collides = false;
  std::vector<DType> registers;
  std::vector<Section> sections;

  int rank() const { return static_cast<int>(extents.size()); }
  /// The axis that `lanes` names, or -1.
  int lane_axis() const;
};

/// An `Argsort`, or linear algebra, that is left to a library. The result is row-major, as are the
/// operands, except that a `Matmul` takes any matrices that `is_blas_layout` accepts.
struct Call {
  struct Argument {
    Type type;
    View view;
  };

  Primitive primitive;
  /// Of an `Argsort`, only its direction counts.
  Transform transform;
  std::vector<Argument> operands;
  Argument result;
};

using Step = std::variant<Kernel, Call>;

/// Memory that holds elements of a real dtype. A complex element is two of them.
struct Buffer {
  enum class Role { Input, Output, Temporary };

  Role role;
  /// Which input, which output, or which slot of the workspace.
  int index;
  DType dtype;
  Size elements;
};

constexpr auto enum_names(Buffer::Role /*tag*/) { return std::array{"input", "output", "slot"}; }

struct Plan {
  std::vector<Buffer> buffers;
  /// The workspace's slots, each as large as the largest temporary in it.
  int slots = 0;
  std::vector<Step> steps;
};

/// The buffers that a step reads or writes, perhaps with repeats.
std::vector<BufferId> buffers_of(const Step& step);

/// The plan as text, one statement a line.
std::string format_as(const Plan& plan);

/// Throws InternalError unless every register is well typed and in scope, every temporary is
/// written before it is read, and no two live temporaries share a slot.
void verify(const Plan& plan);

}  // namespace conformance::compiler::loops
