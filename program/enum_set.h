#pragma once

#include <cstdint>
#include <initializer_list>

namespace conformance {

/// A set of the enumerators of an enum that has at most 32.
template <typename Enum>
class EnumSet {
 public:
  constexpr EnumSet() = default;
  constexpr EnumSet(Enum member) : bits_(std::uint32_t{1} << static_cast<int>(member)) {}
  constexpr EnumSet(std::initializer_list<Enum> members) {
    for (const Enum member : members) *this |= member;
  }

  constexpr bool empty() const { return bits_ == 0; }
  constexpr bool contains(Enum member) const { return !(*this & member).empty(); }

  constexpr EnumSet& operator|=(EnumSet other) { return *this = *this | other; }
  constexpr EnumSet operator|(EnumSet other) const { return of_bits(bits_ | other.bits_); }
  constexpr EnumSet operator&(EnumSet other) const { return of_bits(bits_ & other.bits_); }
  constexpr EnumSet operator-(EnumSet other) const { return of_bits(bits_ & ~other.bits_); }

  constexpr bool operator==(const EnumSet&) const = default;

 private:
  static constexpr EnumSet of_bits(std::uint32_t bits) {
    EnumSet set;
    set.bits_ = bits;
    return set;
  }

  std::uint32_t bits_ = 0;
};

}  // namespace conformance
