#pragma once

#include <filesystem>
#include <set>
#include <string>
#include <string_view>

namespace conformance {

/// The digests of all that has been generated in a campaign's folder, kept in its `.written`. A
/// file with other contents is the user's, and is never replaced.
class Ledger {
 public:
  explicit Ledger(const std::filesystem::path& campaign);

  /// Notes that a file of this name and contents is generated.
  void record(const std::filesystem::path& file, std::string_view contents);
  void record_all(const Ledger& other);
  /// Whether any version of a file of this name has been noted.
  bool has_name(const std::filesystem::path& file) const;

  /// Writes a generated file. Where the user has edited `report.md`, anything that it lacks goes to
  /// `report.new.md`. Returns the file that it has written, or else `file`.
  std::filesystem::path write(const std::filesystem::path& file, std::string_view contents);

  /// Copies a file or a folder of another campaign, whose ledger has been recorded. A generated
  /// file only fills a gap. A user's file takes the place of a generated one, and goes beside
  /// another of the user's as `notes.2.txt`.
  void take(const std::filesystem::path& from, const std::filesystem::path& to);

 private:
  void add(const std::string& entry);
  bool is_generated(const std::filesystem::path& file) const;
  void take_file(const std::filesystem::path& from, const std::filesystem::path& to);

  std::filesystem::path campaign_;
  /// Each is a file's first name, a space and a digest.
  std::set<std::string> entries_;
};

}  // namespace conformance
