#include <roomhost/transport/http/proxy.hpp>
#include <roomhost/transport/oauth/crypto.hpp>
#include <roomhost/transport/oauth/offline_access.hpp>
#include <roomhost/transport/oauth/sign_ins.hpp>
#include <roomhost/transport/oauth/vault.hpp>

#include <support/files.hpp>

#include <boost/asio/io_context.hpp>
#include <catch2/catch.hpp>

// Nothing here opens a socket.

namespace roomhost {
namespace {

HttpUrl parsed_url(std::string_view text) {
  auto url = HttpUrl::parse(text);
  REQUIRE(url);
  return *url;
}

TEST_CASE("a public server can name only public addresses", "[P7]") {
  const AddressPolicy address_policy{"https://crm.example", "93.184.216.34"};
  // Its own name too, which may have been given a new address since.
  const auto url = parsed_url(GENERATE("https://as.example", "https://crm.example"));
  for (const auto* address : {"0.0.0.0",
                              "10.1.2.3",
                              "100.64.0.1",
                              "100.127.255.255",
                              "127.0.0.1",
                              "169.254.169.254",
                              "172.16.0.1",
                              "172.31.255.255",
                              "192.0.0.170",
                              "192.168.1.1",
                              "198.19.0.1",
                              "224.0.0.1",
                              "255.255.255.255",
                              "::",
                              "::1",
                              "::10.0.0.1",
                              "::ffff:10.0.0.1",
                              "64:ff9b::a9fe:a9fe",
                              "64:ff9b:1::1",
                              "2001::1",
                              "2002:7f00:1::",
                              "fc00::1",
                              "fd00:ec2::254",
                              "fe80::1",
                              "fe80::1%eth0",
                              "fec0::1",
                              "ff02::1",
                              ""}) {
    CAPTURE(address);
    CHECK_FALSE(address_policy.admits(url, address));
  }
  for (const auto* address : {"1.1.1.1", "100.63.255.255", "100.128.0.0", "172.15.255.255",
                              "172.32.0.0", "223.255.255.255", "::ffff:8.8.8.8", "64:ff9b::808:808",
                              "2001:4860::1", "2606:4700::1111"}) {
    CAPTURE(address);
    CHECK(address_policy.admits(url, address));
  }
}

TEST_CASE("a private server can name its own address and the operator's issuer", "[P7]") {
  const AddressPolicy address_policy{"http://crm", "10.0.0.5", "http://sso"};
  const auto other = parsed_url("https://other");
  CHECK(address_policy.admits(other, "10.0.0.5"));
  CHECK_FALSE(address_policy.admits(other, "10.0.0.6"));
  CHECK_FALSE(address_policy.admits(other, "127.0.0.1"));
  CHECK(address_policy.admits(parsed_url("http://sso/token"), "10.0.0.6"));
  CHECK_FALSE(address_policy.admits(parsed_url("http://sso:81/token"), "10.0.0.6"));
  CHECK(AddressPolicy{"http://localhost", "127.0.0.1"}.admits(other, "::1"));
  CHECK_FALSE(AddressPolicy{"https://behind.proxy", ""}.admits(other, "127.0.0.1"));

  for (const auto* url : {"https://other", "http://crm/a", "http://sso", "http://localhost:1"})
    CHECK(address_policy.is_safe_for_secrets(parsed_url(url)));
  for (const auto* url : {"http://other", "http://crm:81", "http://127.0.0.1.example"})
    CHECK_FALSE(address_policy.is_safe_for_secrets(parsed_url(url)));
}

TEST_CASE("NO_PROXY takes domains and addresses and blocks and ports") {
  const auto direct = [](const char* exceptions, const char* url) {
    const ProxyRules rules{{{"HTTPS_PROXY", "proxy:3128"}, {"NO_PROXY", exceptions}}};
    return !*rules.proxy_for(parsed_url(url));
  };
  for (const auto* entry : {"*", "a.b.example", "EXAMPLE", ".b.example", "*.b.example",
                            "x, b.example:443", "x b.example"})
    CHECK(direct(entry, "https://a.b.example"));
  for (const auto* entry : {"", ",", ".", "ample", "b.example:444", "c.a.b.example", "10.0.0.0/8"})
    CHECK_FALSE(direct(entry, "https://a.b.example"));
  for (const auto* entry : {"10.1.2.3", "10.0.0.0/8", "10.1.2.3:443", "0.0.0.0/0"})
    CHECK(direct(entry, "https://10.1.2.3"));
  for (const auto* entry : {"2.3", "10.0.0.0/16", "10.1.2.3/33", "10.1.2.3/", "10.1.2.3/x"})
    CHECK_FALSE(direct(entry, "https://10.1.2.3"));
  for (const auto* entry : {"::1", "[::1]", "[::1]:443", "::/64"})
    CHECK(direct(entry, "https://[::1]"));
  CHECK(direct("", "http://a.b.example"));

  const ProxyRules both{{{"HTTPS_PROXY", "upper:1"}, {"https_proxy", "http://lower:2/"}}};
  CHECK((*both.proxy_for(parsed_url("https://a")))->origin() == "http://lower:2");
}

TEST_CASE("a challenge is found among others") {
  const auto challenge = oauth::read_challenge(
      R"(Basic realm="a, Bearer scope=no", bearer ERROR = insufficient_scope,scope="b  a", )"
      R"(error_description="say \"scope=x\"", resource_metadata="https://h/m", DPoP scope="d")");
  CHECK(challenge == oauth::Challenge{true, "insufficient_scope", "https://h/m", {"a", "b"}});
  CHECK_FALSE(oauth::read_challenge(R"(Basic realm="Bearer")").bearer);
  for (const auto* cut : {"Bearer", "Bearer ,=", "Bearer scope=", R"(Bearer a="\)", "=,Bearer,"})
    CHECK(oauth::read_challenge(cut) == oauth::Challenge{true});
}

TEST_CASE("a resource covers the paths below it") {
  const auto server = parsed_url("https://h/a/mcp?key=1");
  for (const auto* resource : {"https://h", "https://H:443/", "https://h/a", "https://h/a/mcp/"})
    CHECK(oauth::resource_covers(resource, server));
  for (const auto* resource : {"", "http://h", "https://h:1", "https://h/a/m", "https://h/a/mcp/x"})
    CHECK_FALSE(oauth::resource_covers(resource, server));
}

TEST_CASE("the PKCE challenge is that of RFC 7636") {
  CHECK(oauth::code_challenge("dBjftJeZ4CVP-mB92K27uhbUJU1p1r_wW1gFWFOEjXk") ==
        "E9Melhoa2OwvFrEMTJguCHaoeK1t8URWbuGJSstw-cM");
}

TEST_CASE("Google and Entra are known by their sign-in pages too") {
  const auto parameters_at = [](const std::string& page) {
    oauth::Authority authority;
    authority.metadata = *Json::parse(R"({"authorization_endpoint":")" + page + "\"}");
    return oauth::encode_form(oauth::offline_parameters(authority, {"offline_access"}));
  };
  CHECK(parameters_at("https://accounts.google.com/o/oauth2/v2/auth") ==
        "access_type=offline&prompt=consent");
  CHECK(parameters_at("https://login.microsoftonline.com/common/oauth2/v2.0/authorize").empty());
  CHECK(parameters_at("https://accounts.google.com.example/auth") == "prompt=consent");
}

TEST_CASE("a callback after its time is refused") {
  const test::TempDir folder;
  const auto expired = GENERATE(true, false);
  std::string state;
  {
    oauth::Vault vault{folder.path(), folder.path() / "rooms", ""};
    const auto held = *vault.hold(oauth::Account{{"room"}, "crm"});
    state = oauth::new_state(held->slot());
    const auto expires = oauth::wall_now() + (expired ? oauth::Seconds{0} : sign_in_lifetime);
    held->record.attempts.push_back({.state = state, .expires = expires});
    REQUIRE(held->save(oauth::write_record(held->record)));
  }
  boost::asio::io_context loop;
  Environment environment;
  std::optional<Errc> code;
  std::make_shared<SignIns>(loop, folder.path(), environment, SignInOptions{})
      ->finish("error=access_denied&state=" + state,
               [&](const Result<SignedIn>& outcome) { code = outcome.error().code; });
  loop.run();
  CHECK(code == (expired ? Errc::not_found : Errc::forbidden));
}

} // namespace
} // namespace roomhost
