#include <roomhost/messages/http_url.hpp>

#include <catch2/catch.hpp>

namespace roomhost::test {

TEST_CASE("a URL is taken apart and a bad one is refused without being quoted") {
  const auto url = *HttpUrl::parse("HTTPS://me:p%40ss@Example.COM:443?key=a%20b#part");
  CHECK(url.origin() == "https://example.com");
  CHECK(url.target == "/?key=a%20b");
  CHECK(url.authorization == "Basic bWU6cEBzcw==");
  CHECK(HttpUrl::parse("http://[::1]:8080/x")->origin() == "http://[::1]:8080");
  CHECK(HttpUrl::parse("http://[::1]:8080/x")->host == "::1");

  for (const auto* bad : {"secret", "ftp://secret/", "http:///secret", "http://secret:99999/",
                          "http://secret:0/", "http://h/secret\r\nX: y", "http://h/a secret"}) {
    INFO(bad);
    const auto refused = HttpUrl::parse(bad);
    REQUIRE_FALSE(refused);
    CHECK_THAT(refused.error().detail, !Catch::Contains("secret"));
  }
}

TEST_CASE("a reference is followed only within its origin") {
  const auto base = *HttpUrl::parse("http://me:pw@host/a/b?old=1");
  CHECK(base.follow("c?new=%2F%41")->target == "/a/c?new=%2F%41");
  CHECK(base.follow("?new=1")->target == "/a/b?new=1");
  CHECK(base.follow("../c/")->target == "/c/");
  CHECK(base.follow("/c")->target == "/c");
  CHECK(base.follow("http://HOST:80/c")->authorization == base.authorization);
  for (const auto* foreign : {"//other/c", "https://host/c", "http://host:81/",
                              "http://host@other/", "mailto:a@b", "a b"})
    CHECK_FALSE(base.follow(foreign));
}

TEST_CASE("a host name that starts like an address is never taken for that address") {
  const auto named = *HttpUrl::parse("http://10.0.0.1.example:81/a");
  CHECK(named.origin() == "http://10.0.0.1.example:81");
  for (const auto* reference : {"b", "//10.0.0.1.example:81/b", "http://10.0.0.1.example:81/b"})
    CHECK(named.follow(reference)->target == "/b");
  CHECK_FALSE(HttpUrl::parse("http://10.0.0.1/")->follow("//10.0.0.1.example/"));
}

} // namespace roomhost::test
