"""What `torch.compile(options=...)` can set, and the account of what runs in eager."""

from collections.abc import Mapping

import conformance_native as native

OPTIONS = (
    *("fallback", "emit", "recompile_limit", "simplify", "min_cut", "fuse", "vectorize"),
    *("optimize", "instructions", "verify", "plant"),
)


class Settings:
    def __init__(self, options: Mapping[str, object], reasons: dict[str, str]) -> None:
        if unknown := sorted(options.keys() - OPTIONS):
            known = ", ".join(OPTIONS)
            raise ValueError(
                f"the back end 'conformance' has no option {unknown[0]!r}. It has: {known}"
            )
        self.switches = {
            name: str(value).lower() if isinstance(value, bool) else str(value)
            for name, value in options.items()
        }
        native.check_options(self.switches)
        if "emit" in options and options["emit"] not in native.stages():
            raise ValueError(f"option emit takes one of {', '.join(native.stages())}")
        self._reasons = reasons

    def leave_to_eager(self, name: str, reason: str) -> None:
        if self.switches.get("fallback") == "false":
            raise NotImplementedError(f"{name} needs eager: {reason}")
        self._reasons.setdefault(name, reason)
