// The Python module `conformance_native`, which conformance_native.pyi describes.

#include <pybind11/complex.h>
#include <pybind11/stl.h>
#include <torch/csrc/Dtype.h>
#include <torch/csrc/MemoryFormat.h>
#include <torch/csrc/autograd/python_variable.h>

#include "backends/compiler/lowerings/lowering.h"
#include "backends/compiler/torch/piece.h"
#include "oracles/torch/dtypes.h"

namespace conformance::compiler::binding {
namespace {

namespace py = pybind11;

Scalar scalar_of(py::handle number) {
  if (PyBool_Check(number.ptr())) return number.ptr() == Py_True;
  if (PyFloat_Check(number.ptr())) return number.cast<double>();
  if (PyComplex_Check(number.ptr())) return number.cast<std::complex<double>>();
  py::detail::make_caster<std::int64_t> integer;
  if (!integer.load(number, false))
    throw Unsupported("an argument is no tensor and no number of 64 bits");
  return static_cast<std::int64_t>(integer);
}

DType known_dtype(py::handle dtype) {
  const std::optional<DType> known =
      bridge::dtype_of(reinterpret_cast<THPDtype*>(dtype.ptr())->scalar_type);
  if (!known) throw Unsupported("the compiler lacks " + py::str(dtype).cast<std::string>());
  return *known;
}

Argument argument_of(py::handle given) {
  if (given.is_none()) return {};
  if (py::isinstance<Variable>(given)) return {given.cast<Variable>()};
  if (py::isinstance<py::str>(given)) return {given.cast<std::string>()};
  if (THPDtype_Check(given.ptr())) return {known_dtype(given)};
  if (THPMemoryFormat_Check(given.ptr())) {
    return {parse_enum<MemoryFormat>(reinterpret_cast<THPMemoryFormat*>(given.ptr())->name +
                                     std::string_view("torch.").size())
                .value()};
  }
  if (!py::isinstance<py::list>(given)) return literal(scalar_of(given));
  Argument::List items;
  for (const py::handle item : given) items.push_back(argument_of(item));
  return {items};
}

using Names = std::vector<std::string>;

Statement make_statement(Names results, std::string op, const py::list& arguments,
                         const py::dict& keywords) {
  Statement statement{std::move(results), std::move(op),
                      *argument_of(arguments).as<Argument::List>()};
  for (const auto& [name, value] : keywords) {
    statement.keywords.push_back({name.cast<std::string>(), argument_of(value)});
  }
  return statement;
}

Datum description_of(py::handle given) {
  if (!py::isinstance<py::tuple>(given)) return scalar_of(given);
  const auto [dtype, sizes, strides, conj, neg, requires_grad] =
      given.cast<std::tuple<py::object, Shape, Shape, bool, bool, bool>>();
  return Array{nullptr, known_dtype(dtype), sizes, strides, 0, conj, neg, requires_grad};
}

std::optional<std::string> obstacle(Names parameters, Block body, Names returns,
                                    const py::list& arguments) {
  std::vector<Datum> described;
  for (const py::handle argument : arguments) described.push_back(description_of(argument));
  return obstacle_to(
      {.parameters = std::move(parameters), .body = std::move(body), .returns = std::move(returns)},
      std::move(described));
}

py::object to_python(const Operand& operand) {
  if (const auto* tensor = std::get_if<at::Tensor>(&operand)) {
    return py::reinterpret_steal<py::object>(THPVariable_Wrap(*tensor));
  }
  return py::cast(std::get<Scalar>(operand).value());
}

py::tuple to_python(const std::ranges::range auto& all) {
  py::tuple objects(all.size());
  for (std::size_t index = 0; index < all.size(); ++index)
    objects[index] = to_python(Operand(all[index]));
  return objects;
}

/// Autograd calls it and drops it without the interpreter's lock.
EagerGradients eager_gradients_of(const py::object& eager) {
  const std::shared_ptr<py::object> held(new py::object(eager), [](py::object* object) {
    const py::gil_scoped_acquire lock;
    delete object;
  });
  return [held](const Operands& operands, const Tensors& cotangents) {
    const py::gil_scoped_acquire lock;
    Tensors gradients;
    for (const py::handle each :
         held->attr("gradients")(to_python(operands), to_python(cotangents))) {
      gradients.push_back(each.is_none() ? at::Tensor() : THPVariable_Unpack(each.ptr()));
    }
    return gradients;
  };
}

class PythonPiece {
 public:
  PythonPiece(Names parameters, Block body, Names returns, const std::string& device,
              const Switches& switches, py::object eager)
      : piece_(std::make_shared<Piece>(Function{.parameters = std::move(parameters),
                                                .body = std::move(body),
                                                .returns = std::move(returns)},
                                       c10::Device(device), options_of(switches),
                                       eager_gradients_of(eager))),
        eager_(std::move(eager)) {}

  py::object operator()(const py::args& arguments) const {
    std::string reason;
    try {
      return to_python(run(arguments));
    } catch (const Unsupported& refusal) {
      reason = refusal.what();
    } catch (const ProgramError& error) {
      reason = error.what();
    }
    return eager_(reason, arguments);
  }

 private:
  static Options options_of(const Switches& switches) {
    const auto stage = switches.find("emit");
    return apply_switches({.emit = stage != switches.end() ? stage->second : "",
                           .print = [](std::string_view text) { fmt::print(stderr, "{}", text); }},
                          switches);
  }

  Tensors run(const py::args& arguments) const {
    Operands operands;
    operands.reserve(arguments.size());
    for (const py::handle argument : arguments) {
      if (THPVariable_CheckExact(argument.ptr())) {
        operands.emplace_back(THPVariable_Unpack(argument.ptr()));
      } else {
        operands.emplace_back(number_of(argument));
      }
    }
    const py::gil_scoped_release unlocked;
    return (*piece_)(operands);
  }

  /// A subclass of Tensor could pass for an integer.
  static Scalar number_of(py::handle argument) {
    if (THPVariable_Check(argument.ptr())) throw Unsupported("a tensor is of a subclass");
    return scalar_of(argument);
  }

  std::shared_ptr<Piece> piece_;
  py::object eager_;
};

}  // namespace

PYBIND11_MODULE(conformance_native, module) {
  py::register_local_exception<Unsupported>(module, "Unsupported");
  py::class_<Variable>(module, "Variable", py::module_local())
      .def(py::init<std::string>())
      .def_readonly("name", &Variable::name);
  py::class_<Statement>(module, "Statement", py::module_local()).def(py::init(&make_statement));
  py::class_<PythonPiece>(module, "Piece", py::module_local())
      .def(py::init<Names, Block, Names, const std::string&, const Switches&, py::object>())
      .def("run", &PythonPiece::operator());
  module.def("has_lowering",
             [](const std::string& op) { return frontend::find_lowering(op) != nullptr; });
  module.def("obstacle", obstacle);
  module.def("stages", stages);
  module.def("check_options", [](const Switches& switches) { apply_switches({}, switches); });
}

}  // namespace conformance::compiler::binding
