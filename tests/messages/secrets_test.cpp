#include <roomhost/messages/secrets.hpp>

#include <catch2/catch.hpp>

#include <random>

namespace roomhost::test {
namespace {

Secrets secrets_holding(const std::vector<std::string>& values) {
  Secrets secrets;
  for (const auto& value : values)
    secrets.add(value);
  return secrets;
}

} // namespace

TEST_CASE("a secret is masked whole and by its words and lines", "[P5]") {
  const auto secrets = secrets_holding({"Bearer tok-12345", "line-one\r\nline-two\n", "abc"});
  CHECK(secrets.mask("got Bearer tok-12345.") == "got ***.");
  CHECK(secrets.mask("Bearer token tok-12345 is bad") == "Bearer token *** is bad");
  CHECK(secrets.mask("line-two, line-one") == "***, ***");
  CHECK(secrets.mask("abc") == "abc");
}

TEST_CASE("a secret is masked when it is escaped for JSON or for a URL", "[P5]") {
  CHECK(secrets_holding({"p\"w/d"}).mask(R"({"k":"p\"w/d"} ?k=p%22w%2Fd)") ==
        R"({"k":"***"} ?k=***)");
}

TEST_CASE("a secret that is another's escaped form has its own forms masked too", "[P5]") {
  CHECK(secrets_holding({"p w/d", "p%20w%2Fd"}).mask("p%2520w%252Fd") == "***");
}

TEST_CASE("secrets that overlap leave no part of either", "[P5]") {
  CHECK(secrets_holding({"abcdef", "defghi", "xyxy"}).mask("<abcdefghi> <xyxyxy>") ==
        "<***> <***>");
}

TEST_CASE("a URL's user info and query are secret and the rest is not", "[P5]") {
  Secrets secrets;
  secrets.add_url("https://alice:p%40ssword@host/path?key=to%20ken&n=1");
  CHECK(secrets.mask("https://alice:p%40ssword@host/path?key=to%20ken&n=1") ==
        "https://***@host/path?***");
  CHECK(secrets.mask("alice, p@ssword, to ken, to%20ken, key") == "***, ***, ***, ***, key");
  secrets.add_url("not|a|url");
  CHECK(secrets.mask("not|a|url") == "***");
}

TEST_CASE("every secret of a server and of an agent is known", "[P5]") {
  ServerSpec stdio{"a", StdioServer{"tool", {}, {{"NAME", "from-env"}}}};
  stdio.secrets = {"from-variable"};
  AgentSpec agent;
  agent.api_key = "from-key";
  agent.base_url = "http://host/?k=from-base";
  agent.env = {{"A", "from-agent"}};
  agent.provider_env = {{"B", "from-provider"}};
  Secrets secrets;
  secrets.add(stdio);
  secrets.add(ServerSpec{"b", HttpServer{"http://host/?k=from-url", {{"NAME", "from-header"}}}});
  secrets.add(agent);
  for (const std::string source :
       {"env", "variable", "key", "base", "agent", "provider", "url", "header"})
    CHECK(secrets.mask("NAME=from-" + source) == "NAME=***");
}

TEST_CASE("an excerpt is the end of the text on one printable line") {
  const Secrets none;
  CHECK(none.excerpt("\n a\x1B[0m\xFF\nb \n") == "a [0m  b");
  const auto cut = none.excerpt(std::string(100'000, 'x') + "end");
  CHECK(cut == "..." + std::string(2045, 'x') + "end");
}

TEST_CASE("no piece of a secret survives wherever an excerpt or a kept tail is cut", "[P5]") {
  std::mt19937 random{7};
  for (int round = 0; round < 300; ++round) {
    // Secrets are made of capitals and the text around them is not.
    std::vector<std::string> values(3);
    for (auto& value : values)
      for (auto length = 4 + random() % (round % 10 == 0 ? 3000 : 40); length > 0; --length)
        value += static_cast<char>('A' + random() % 26);
    const auto secrets = secrets_holding(values);
    const std::vector<std::string> parts{values[0], values[1], values[2],
                                         "text ",   "é",       "\x80\x80\n"};
    std::string text;
    while (text.size() < secrets.tail_bytes() + 100)
      text += parts[random() % parts.size()];

    const auto excerpt = secrets.excerpt(text);
    INFO(excerpt);
    REQUIRE(excerpt.find_first_of("ABCDEFGHIJKLMNOPQRSTUVWXYZ") == std::string::npos);
    REQUIRE(secrets.excerpt(text.substr(text.size() - secrets.tail_bytes())) == excerpt);
  }
}

} // namespace roomhost::test
