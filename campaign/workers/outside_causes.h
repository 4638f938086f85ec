#pragma once

#include "program/judgement.h"

namespace conformance {

/// Whether the machine may be to blame for a failure, and not the compiler: the worker or a program
/// that it ran was killed, or the GPU had no memory left. Such a failure counts only if it recurs.
bool may_come_from_outside(const Judgement& judgement);

/// Throws EnvironmentError for a failure that says that the disk is full, which is no bug.
void expect_disk_space(const Judgement& judgement);

}  // namespace conformance
