#include "cli/quantities.h"

#include <random>

#include <fmt/format.h>
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "program/error.h"

namespace conformance {
namespace {

using ::testing::HasSubstr;
using ::testing::ThrowsMessage;

TEST(Quantities, CountsReadAsTyped) {
  for (const char* text : {"100000", " 100000\r", "+100000", "100,000", "100_000", "1e5", "1E+05",
                           "0.1M", "100k", "100 K", "100000.0", "0x186A0"}) {
    EXPECT_EQ(parse_positive(text), 100'000) << text;
  }
  for (const char* text : {"", "0", "-3", "1.5", "1,5", "0,100", "1e-1", "1e19", "1.2345k", "k"}) {
    EXPECT_THROW(parse_positive(text), UserError) << text;
  }
  EXPECT_THAT([] { parse_positive("100.000"); }, ThrowsMessage<UserError>(HasSubstr("thousands")));
  EXPECT_THROW(parse_unsigned("18446744073709551616"), UserError);
}

TEST(Quantities, TimesReadAsTyped) {
  for (const char* text : {"5400", "5.4e3", "90m", "90min", "90 Minutes", "1.5h", "1h30m",
                           "1 hr 30 min", "01:30:00", "0-1:30", "5400000ms", "0h90m", "0.0625d"}) {
    EXPECT_DOUBLE_EQ(parse_duration(text).count(), 5400) << text;
  }
  for (const char* text : {"", "0s", "-5m", "1h30", "1,5h", "5mo", "1:60:00", "inf", "1e999s"}) {
    EXPECT_THROW(parse_duration(text), UserError) << text;
  }
  EXPECT_THAT([] { parse_duration("8:30"); },
              ThrowsMessage<UserError>(HasSubstr("8h30m or 8m30s")));
}

TEST(Quantities, SizesReadAsTyped) {
  for (const char* text : {"4G", "4g", "4GB", "4 GiB", "4Gi", "4096M", "4294967296"}) {
    EXPECT_EQ(parse_size(text), std::int64_t{4} << 30) << text;
  }
  EXPECT_EQ(parse_size("4096B"), 4096);
  for (const char* text : {"", "0G", "-1G", "G", "4,5G", "4X", "1e30T", "4", "16777216"}) {
    EXPECT_THROW(parse_size(text), UserError) << text;
  }
  EXPECT_THAT([] { parse_size("4096"); }, ThrowsMessage<UserError>(HasSubstr("write 4096M")));
}

TEST(Quantities, EverySpellingOfARandomValueAgrees) {
  std::mt19937_64 random(1);
  for (int round = 0; round < 200; ++round) {
    const std::uint64_t value = random() >> (random() % 64);
    for (const std::string& text :
         {fmt::format("{}", value), fmt::format("{:#x}", value), fmt::format("{}e0", value),
          fmt::format("{}", fmt::group_digits(value))}) {
      ASSERT_EQ(parse_unsigned(text), value) << text;
    }
    const std::uint64_t seconds = 1 + (random() % 1'000'000);
    const std::uint64_t hours = seconds / 3600;
    const std::uint64_t minutes = seconds / 60 % 60;
    for (const std::string& text :
         {fmt::format("{}h{}m{}s", hours, minutes, seconds % 60), fmt::format("{}000ms", seconds),
          fmt::format("{:02}:{:02}:{:02}", hours, minutes, seconds % 60),
          fmt::format("{}-{}:{}:{}", hours / 24, hours % 24, minutes, seconds % 60)}) {
      ASSERT_DOUBLE_EQ(parse_duration(text).count(), seconds) << text;
    }
  }
}

}  // namespace
}  // namespace conformance
