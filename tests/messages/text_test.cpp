#include <roomhost/messages/text.hpp>

#include <catch2/catch.hpp>

using namespace roomhost;

TEST_CASE("text is cut between UTF-8 characters", "[text]") {
  CHECK(utf8_prefix("aé€", 5) == "aé");
  CHECK(utf8_prefix("aé€", 6) == "aé€");
  CHECK(utf8_prefix("€", 2).empty());
  CHECK(utf8_suffix("€éa", 5) == "éa");
}

TEST_CASE("printable text has no control character and no stray byte", "[text]") {
  CHECK(printable("a\x1b[2J\n\xc2\x9b\xff"
                  "é") == "a [2J   é");
}

TEST_CASE("a glob matches the whole text", "[text]") {
  CHECK(glob_matches("read_*", "read_file"));
  CHECK(glob_matches("*a*b?", "xaabbc"));
  CHECK(glob_matches("*", ""));
  CHECK_FALSE(glob_matches("read", "read_file"));
  CHECK_FALSE(glob_matches("*_file", "read_files"));
}
