#include "reports/redaction.h"

#include <random>

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "reports/markup.h"

namespace conformance {
namespace {

TEST(Redaction, CutsPathsWhereverToolsPrintThem) {
  const std::pair<std::string_view, std::string_view> texts[] = {
      {R"(File "/home/Ann Lee/lib/ir.py", line 3)", R"(File "ir.py", line 3)"},
      {"g++ /tmp/a/k.cpp -I/home/ann/include -Wl,-rpath,/opt/x/lib",
       "g++ k.cpp -Iinclude -Wl,-rpath,lib"},
      {"PATH=/home/ann/bin:/usr/bin", "PATH=bin:bin"},
      {"[/home/ann/a.cpp:12] in ‘/home/ann/b.h’", "[a.cpp:12] in ‘b.h’"},
      {"\x1b[1m/home/ann/a.cpp\x1b[0m\r\n", "a.cpp\n"},
      {"file:///home/ann/a.html", "file://a.html"}};
  for (const auto& [text, shown] : texts) EXPECT_EQ(redacted(text), shown);
}

TEST(Redaction, LeavesDivisionsAndAddresses) {
  for (const std::string_view text : {"a / b / c", "(a)/b/c", "a//b/c", "x = a // 2 / b",
                                      "https://github.com/pytorch/pytorch", "add/float32/out"}) {
    EXPECT_EQ(redacted(text), text);
  }
}

TEST(Redaction, TellsCommandsApartWithoutShowingThem) {
  const std::string backend = "exec:worker --token hunter2";
  EXPECT_NE(public_name(backend), public_name(backend + "1"));
  EXPECT_EQ(redacted("sh: worker --token hunter2: died", backend),
            "sh: " + public_name(backend) + ": died");
}

TEST(Redaction, RandomBytesBecomePlainTextForGood) {
  constexpr std::string_view letters = "//// \"'-:=[1ma\r\n\t\x1b\x07\x7f\xc2\x9b\xa9\xff";
  std::mt19937_64 random(1);
  for (int round = 0; round < 2000; ++round) {
    std::string text(random() % 24, '\0');
    for (char& letter : text) letter = letters[random() % letters.size()];
    const std::string shown = redacted(text);
    ASSERT_EQ(shown.find_first_of("\r\x1b\x07\x7f\xff"), shown.npos) << text;
    ASSERT_EQ(shown.find("\xc2\x9b"), shown.npos) << text;
    ASSERT_EQ(plain_text(shown), shown) << text;
  }
}

}  // namespace
}  // namespace conformance
