"""What turns Inductor's C++ into machine code.

The stock toolchain is Inductor's own, as users have it. The fast one builds the same source with
clang, unoptimised, in a tenth of the time. A run that loads a kernel of the fast one says so, and
the coordinator decides whether to have it repeated on the stock one.
"""

from collections.abc import Mapping

from conformance_worker.protocol import UsageError

OPTION = "toolchain"


def asks_for_stock(switches: Mapping[str, str]) -> bool:
    value = switches.get(OPTION, "fast")
    if value not in ("fast", "stock"):
        raise UsageError(f"option '{OPTION}' must be fast or stock, not '{value}'")
    return value == "stock"
