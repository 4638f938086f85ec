#include "generators/evaluation/hazards.h"

#include <algorithm>
#include <cmath>

#include "generators/inputs/geometry.h"
#include "generators/inputs/numbers.h"
#include "program/flow/writes.h"

namespace conformance {
namespace {

constexpr std::int64_t max_value_rank = 6;

std::int64_t count_elements(const EagerValue& value, const auto& holds) {
  std::int64_t count = 0;
  for (std::int64_t index = 0; index < value.count(); ++index) {
    count += holds(value.values.data.get(index).to_complex()) ? 1 : 0;
  }
  return count;
}

bool is_finite(std::complex<double> number) {
  return std::isfinite(number.real()) && std::isfinite(number.imag());
}

double larger_part(std::complex<double> number) {
  return std::max(std::abs(number.real()), std::abs(number.imag()));
}

const EagerValue* value_of(const Argument& argument, const EagerScope& scope) {
  const auto* variable = argument.as<Variable>();
  return variable ? &scope.at(variable->name) : nullptr;
}

bool has_no_tie(const EagerValue& value) {
  std::vector<double> numbers;
  numbers.reserve(value.count());
  for (std::int64_t index = 0; index < value.count(); ++index) {
    numbers.push_back(value.values.data.get(index).to_double());
  }
  if (std::erase_if(numbers, [](double number) { return std::isnan(number); }) > 1) return false;
  std::ranges::sort(numbers);
  return std::ranges::adjacent_find(numbers) == numbers.end();
}

/// By Gershgorin's theorem such matrices have no singular value near 0.
bool is_dominant(const EagerValue& value, bool hermitian) {
  if (value.rank() < 2 || value.count() == 0) return false;
  const std::int64_t rows = value.sizes()[value.rank() - 2];
  const std::int64_t columns = value.sizes().back();
  if (hermitian && rows != columns) return false;
  for (std::int64_t start = 0; start < value.count(); start += rows * columns) {
    const auto at = [&](std::int64_t row, std::int64_t column) {
      return value.values.data.get(start + row * columns + column).to_complex();
    };
    for (std::int64_t place = 0; place < std::min(rows, columns); ++place) {
      double in_row = 0;
      double in_column = 0;
      for (std::int64_t other = 0; other < std::max(rows, columns); ++other) {
        if (hermitian && at(place, other) != std::conj(at(other, place))) return false;
        if (other != place && other < columns) in_row += std::abs(at(place, other));
        if (other != place && other < rows) in_column += std::abs(at(other, place));
      }
      const double pivot = hermitian ? at(place, place).real() : std::abs(at(place, place));
      if (!(pivot > 1.2 * in_row && pivot > 1.2 * in_column && pivot > 0.1 && pivot < 10)) {
        return false;
      }
    }
  }
  return true;
}

/// `to(source, dtype)` or `copy_(target, source)`.
bool converts_in_range(const Statement& statement, const EagerScope& scope) {
  const EagerValue* first = value_of(statement.arguments[0], scope);
  const auto* asked = statement.arguments[1].as<DType>();
  const DType target = asked ? *asked : first->dtype();
  const EagerValue* source = asked ? first : value_of(statement.arguments[1], scope);
  if (!is_integer(target) || !is_inexact(source->dtype())) return true;
  return count_elements(*source, [&](std::complex<double> number) {
           return least_of(target) <= number.real() && number.real() < greatest_of(target);
         }) == source->count();
}

/// The least integer can also be a wider literal, wrapped to the tensor's dtype.
bool may_divide_least_integer(const Statement& statement, const EagerScope& scope) {
  const auto is_least = [](const Scalar& number) {
    return number.category() == Category::Integer &&
           (number.to_int() == INT64_MIN ||
            static_cast<std::int32_t>(number.to_int()) == INT32_MIN);
  };
  bool found = false;
  for_each_leaf(statement, [&](const Argument& argument) {
    if (const auto* number = argument.as<Scalar>()) found |= is_least(*number);
    const EagerValue* value = value_of(argument, scope);
    for (std::int64_t index = 0; value && is_integer(value->dtype()) && index < value->count();
         ++index) {
      found |= is_least(value->values.data.get(index));
    }
  });
  return found;
}

/// What lies in a storage outside a tensor's elements is up to the compiler.
bool stays_within_operand(const Statement& statement, const EagerScope& scope) {
  const EagerValue& operand = *value_of(statement.arguments[0], scope);
  const std::size_t count = statement.arguments.size();
  const Argument::List& sizes = *statement.arguments[count - 2].as<Argument::List>();
  const Argument::List& strides = *statement.arguments[count - 1].as<Argument::List>();
  const Argument* offset = statement.keyword("storage_offset");
  if (offset && operand.offset != 0) return false;
  std::int64_t last = offset ? offset->as<Scalar>()->to_int() : 0;
  for (std::size_t axis = 0; axis < sizes.size(); ++axis) {
    last += (sizes[axis].as<Scalar>()->to_int() - 1) * strides[axis].as<Scalar>()->to_int();
  }
  return operand.strides == contiguous_strides(operand.sizes()) && last < operand.count();
}

/// `_unsafe_masked_index(source, mask, indices, ...)` trusts its caller to mask a bad index.
bool indexes_in_range(const Statement& statement, const EagerScope& scope) {
  auto size = value_of(statement.arguments[0], scope)->sizes().begin();
  return std::ranges::all_of(*statement.arguments[2].as<Argument::List>(), [&](const auto& item) {
    const auto bound = static_cast<double>(*size++);
    const EagerValue* indices = value_of(item, scope);
    return !indices || count_elements(*indices, [&](std::complex<double> index) {
                         return index.real() < -bound || index.real() >= bound;
                       }) == 0;
  });
}

/// Any number may be a degree or a count of bins, which decides how long eager takes. And LAPACK
/// can die of one that is not finite.
bool has_huge_number(const Statement& statement, const Operator& op, const EagerScope& scope) {
  const auto is_huge = [&](std::complex<double> number) {
    return is_finite(number) ? larger_part(number) > 1e4 : op.group == Group::Linalg;
  };
  bool found = false;
  for_each_leaf(statement, [&](const Argument& argument) {
    const auto* number = argument.as<Scalar>();
    found |= number && is_finite(number->to_complex()) && is_huge(number->to_complex());
    if (const EagerValue* value = value_of(argument, scope))
      found |= count_elements(*value, is_huge) > 0;
  });
  return found;
}

/// A result may have as many axes as long, as the factor Q of one column has.
bool has_long_axis(const Statement& statement, const Operator& op, const EagerScope& scope) {
  if (op.group == Group::Special || op.group == Group::View) return false;
  const std::int64_t longest = op.name == "combinations" ? 12 : 80;
  return std::ranges::any_of(operands(statement), [&](const std::string& name) {
    return std::ranges::any_of(scope.at(name).sizes(),
                               [&](std::int64_t size) { return size > longest; });
  });
}

/// Eager's `index_reduce` dies of a product of 16-bit slices that each show a single element.
bool multiplies_single_halves(const Statement& statement, const EagerScope& scope) {
  const EagerValue& source = *value_of(statement.arguments[3], scope);
  if (statement.arguments[4] != Argument{"prod"} || size_of(source.dtype()) != 2 ||
      source.rank() < 2) {
    return false;
  }
  const std::int64_t axis =
      (statement.arguments[1].as<Scalar>()->to_int() + source.rank()) % source.rank();
  for (std::int64_t other = 0; other < source.rank(); ++other) {
    if (other != axis && source.sizes()[other] > 1 && source.strides[other] != 0) return false;
  }
  return true;
}

/// An elementwise operator may read each element where it writes it. Nothing else may overlap.
bool writes_are_defined(const Statement& statement, const Operator& op, const EagerScope& scope) {
  const bool elementwise = op.group <= Group::Conversion;
  for (const EagerValue* target : written_values(statement, scope)) {
    if (!can_be_written(*target, scope)) return false;
    int overlapping = 0;
    for_each_leaf(statement, [&](const Argument& argument) {
      const EagerValue* other = value_of(argument, scope);
      if (!other || (elementwise && is_same_view(*target, *other))) return;
      overlapping += other == target || share_memory(*target, *other) ? 1 : 0;
    });
    if (overlapping > (elementwise ? 0 : 1)) return false;
  }
  return true;
}

}  // namespace

std::vector<const EagerValue*> written_values(const Statement& statement, const EagerScope& scope) {
  std::vector<const EagerValue*> values;
  for (const std::string& name : written_variables(statement)) values.push_back(&scope.at(name));
  return values;
}

bool meets(const EagerValue& value, Domain domain) {
  if (domain == Domain::NonNegative) {
    return count_elements(value, [](std::complex<double> number) { return number.real() < 0; }) ==
           0;
  }
  if (domain == Domain::Distinct) return has_no_tie(value);
  return domain < Domain::Invertible || is_dominant(value, domain == Domain::PositiveDefinite);
}

bool can_be_written(const EagerValue& target, const EagerScope& scope) {
  return std::ranges::none_of(scope, [&](const auto& variable) {
    return variable.second.storage == target.storage && overlaps_itself(variable.second);
  });
}

bool is_defined(const Statement& statement, const Operator& op, const EagerScope& scope) {
  if (is_required(op.domain) && !meets(*value_of(statement.arguments[0], scope), op.domain)) {
    return false;
  }
  if (op.has(Trait::Converts) && !converts_in_range(statement, scope)) return false;
  if (op.has(Trait::Divides) && may_divide_least_integer(statement, scope)) return false;
  if (op.family == Family::Sampled &&
      (has_huge_number(statement, op, scope) || has_long_axis(statement, op, scope)))
    return false;
  if (op.name == "index_reduce" && multiplies_single_halves(statement, scope)) return false;
  if (op.name.starts_with("as_strided") && !stays_within_operand(statement, scope)) return false;
  if (op.name.starts_with("_unsafe_masked") && !indexes_in_range(statement, scope)) return false;
  return writes_are_defined(statement, op, scope);
}

bool is_judgeable(const EagerValue& value, bool special) {
  if (value.rank() > max_value_rank) return false;
  const DType dtype = value.dtype();
  if (!is_inexact(dtype)) return true;
  if (!special) {
    // Beyond this, rounding leaves too little of the sine of a value, or of a difference.
    const double limit = size_of(real_dtype(dtype)) == 2 ? 200 : 1e4;
    return count_elements(value, [&](std::complex<double> number) {
             return std::abs(number.real()) <= limit && std::abs(number.imag()) <= limit;
           }) == value.count();
  }
  const double tiny = least_normal_of(dtype);
  const double huge = greatest_of(dtype) / 8;
  const std::int64_t unbounded = count_elements(value, [&](std::complex<double> number) {
    if (!is_finite(number)) return is_complex(dtype);
    return number != 0.0 && (larger_part(number) < tiny || larger_part(number) > huge);
  });
  // A NaN is judged, but hides whatever went into it.
  const std::int64_t blank =
      count_elements(value, [](std::complex<double> number) { return std::isnan(number.real()); });
  return 3 * unbounded <= value.count() && (blank < value.count() || blank <= 1);
}

bool is_judgeable_gradient(const EagerValue& gradient) {
  return 2 * count_elements(gradient, is_finite) >= gradient.count();
}

}  // namespace conformance
