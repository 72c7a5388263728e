#include <roomhost/messages/url.hpp>

#include <catch2/catch.hpp>

using namespace roomhost;

TEST_CASE("a host name that starts like an address is read whole", "[url]") {
  const std::string host = GENERATE("10.0.0.1.example", "10.0.0.1x.example", "10.0.0.1", "[::1]");
  const auto text = "https://user@" + host + ":8443/mcp?a=1";
  const auto url = parse_url(text);
  REQUIRE(url);
  CHECK(url->host() == host);
  CHECK(url->port_number() == 8443);
  CHECK(url->path() == "/mcp");
  CHECK(std::string{url->buffer()} == text);
}

TEST_CASE("a URL with text after its port or address is not valid", "[url]") {
  CHECK_FALSE(parse_url("http://example:80x/mcp"));
  CHECK_FALSE(parse_url("http://[::1]x/mcp"));
}
