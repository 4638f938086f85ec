#include "backends/variant/variant.h"

int main() { return conformance::serve_backend(conformance::make_variant_backend); }
