#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "campaign/tester.h"
#include "corpus/store/store.h"

namespace conformance {

/// The bytes that a bundle has for its cases. The rest of its 40 MB is for the runner.
inline constexpr std::size_t room_for_cases = 34'000'000;

/// The line of a bundle for this program. There is none unless `cpu` passes it with no fallback,
/// and it fits in `most_bytes`.
std::optional<std::string> bundle_line(Tester& tester, const std::string& name, Program program,
                                       std::size_t most_bytes);

/// Throws UserError if a bundle would replace files there that are not an earlier bundle's.
void expect_room_for_bundle(const std::filesystem::path& folder);

/// Writes the runner, the workloads and the cases, and returns their size.
std::uintmax_t write_bundle(const std::filesystem::path& folder,
                            const std::vector<std::string>& lines, Scratch& scratch);

/// The files of results that a bundle's runner has left in the folder.
std::vector<std::filesystem::path> device_results(const std::filesystem::path& folder);

/// Makes findings of the failures in the store's own folder of device results, once. They are
/// judged again in full, but not reduced, as that needs the device.
void absorb_device_results(Store& store);

}  // namespace conformance
