#pragma once

#include "program/elements.h"
#include "program/json/node.h"
#include "program/statement.h"
#include "program/tensor.h"

namespace conformance {

/// How elements are written. Both are exact, and readers take either.
enum class DataStyle {
  /// `"values": [1.5, "inf"]`, unless that would lose the bits of a NaN.
  Readable,
  /// `"bytes": "0000C03F"`: little-endian, in hexadecimal.
  Packed,
};

/// A number; or "inf", "-inf", "nan" or "-0.0", which JSON lacks or its tools lose.
Json float_to_json(double value);
double read_float(const JsonNode& node);

Json to_json(const Scalar& scalar);
Scalar read_scalar(const JsonNode& node);

Json to_json(const Argument& argument);
Argument read_argument(const JsonNode& node);

/// Adds "dtype", and "values" or "bytes", to `object`.
void write_elements(Json& object, const Elements& elements, DataStyle style);
Elements read_elements(const JsonNode& object);

/// An object with "sizes" and the keys of `write_elements`.
Json to_json(const DenseTensor& tensor, DataStyle style);
DenseTensor read_dense_tensor(const JsonNode& object);

}  // namespace conformance
