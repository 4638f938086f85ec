#pragma once

#include <filesystem>
#include <map>

#include "corpus/store/store.h"

namespace conformance {

/// The start of the cause's digest, long enough that no finding in the store has it.
std::string fresh_id(const Store& store, const std::string& cause);

std::filesystem::path finding_folder(const std::filesystem::path& campaign, const Finding& finding);

/// The contents of `case.json`, `original.json`, `repro.py`, `test.py` and `report.md`, where the
/// finding has them.
std::map<std::string, std::string> finding_files(const Finding& finding);

/// Writes those into a scratch folder.
void write_finding_files(const std::filesystem::path& folder, const Finding& finding);

/// The same for a campaign's folder. A new one appears whole or not at all; in an existing one,
/// files that the user has added or edited stay: see `Ledger::write`.
void write_finding(const std::filesystem::path& folder, const Finding& finding);

/// Writes the finding's stored duplicates to `duplicates/` in its folder.
void write_duplicates(const Store& store, const Finding& finding);

/// Rewrites `report.md` and `test.py` alone, or the whole folder if it has been removed.
void refresh_report(const std::filesystem::path& folder, const Finding& finding);

}  // namespace conformance
