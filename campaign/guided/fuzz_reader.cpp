// A libFuzzer target: any bytes are refused as a UserError, or are a case that prints and reads
// back.

#include "program/error.h"
#include "program/json/case.h"

extern "C" int LLVMFuzzerTestOneInput(const char* bytes, std::size_t size) {
  using namespace conformance;
  Program program;
  try {
    program = parse_case({bytes, size});
  } catch (const UserError&) {
    return 0;
  }
  if (parse_case(print_case(program)) != program) throw InternalError("a case changed in print");
  return 0;
}
