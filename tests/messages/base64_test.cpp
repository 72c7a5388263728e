#include <roomhost/messages/base64.hpp>

#include <catch2/catch.hpp>

using namespace roomhost;

TEST_CASE("base64 goes both ways with each length of padding", "[text]") {
  const auto [bytes, text] = GENERATE(table<std::string, std::string>(
      {{"", ""}, {"a", "YQ=="}, {"ab", "YWI="}, {std::string{"\0\xff\xfe", 3}, "AP/+"}}));
  CHECK(to_base64(bytes) == text);
  CHECK(from_base64(text) == bytes);
}

TEST_CASE("what is not base64 decodes to nothing", "[text]") {
  for (const auto* text : {"YQ", "YQ=", "Y!==", "YWJj    "})
    CHECK_FALSE(from_base64(text));
}
