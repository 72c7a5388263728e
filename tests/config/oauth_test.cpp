#include "config_fixture.hpp"

namespace roomhost::test {
namespace {

TEST_CASE_METHOD(ConfigFixture, "oauth is read as each client writes it") {
  const auto read = [&](const std::string& members) {
    const auto text = R"("url": "https://a", )" + members;
    CHECK(warnings(entry(text)).empty());
    return http(server(text)).oauth;
  };
  const OAuthSpec plain{.client_id = "id", .client_secret = token, .scopes = {"a", "b"}};
  CHECK(read(R"("oauth": {"clientId": "id", "clientSecret": "${TOKEN}", "scope": "a b"})") ==
        plain);
  CHECK(read(R"("auth": {"CLIENT_ID": "id", "CLIENT_SECRET": "${TOKEN}", "scopes": ["a", "b"]})") ==
        plain);
  CHECK(
      read(R"("oauth": {"client_id": "id", "client_secret": "${TOKEN}"}, "scopes": ["a", "b"])") ==
      plain);
  CHECK(read(R"("oauth": {"callbackPort": 81})").redirect_url == "http://localhost:81/callback");
  CHECK(read(R"("oauth": {"redirectUri": "http://h/b", "callbackPort": 1})").redirect_url ==
        "http://h/b");
  CHECK(read(R"("oauth": {})") == OAuthSpec{});
  CHECK_FALSE(read(R"("oauth": false)").enabled);
  CHECK_FALSE(read(R"("oauth": {"enabled": false})").enabled);
  CHECK_THAT(warnings(entry(R"("url": "https://a", "oauth": {"tokenUrl": "https://t"})")),
             Contains("s.oauth.tokenUrl: is not used"));
}

TEST_CASE_METHOD(ConfigFixture, "a mistake in oauth is named without its secret") {
  const std::map<std::string, std::string> mistakes{
      {R"("yes")", "s.oauth: must be an object"},
      {R"({"clientSecret": "${TOKEN}"})", R"(needs a "clientId")"},
      {R"({"clientId": "a", "clientSecrt": "${TOKEN}"})", R"(did you mean "clientSecret")"},
      {R"({"clientId": "a", "privateKey": "${TOKEN}"})", "not its path"},
      {R"({"clientId": "a", "privateKey": "k", "clientSecret": "s"})", "keep one"},
      {R"({"clientId": "a", "grant": "client_credentials"})", R"(needs a "clientSecret" or)"},
      {R"({"grant": "password"})", "s.oauth.grant: must be"},
      {R"({"clientMetadataUrl": "https://a/"})", "https URL with a path"},
      {R"({"issuer": "a"})", "s.oauth.issuer: must start with"},
      {R"({"callbackPort": 70000})", "from 1 to 65535"}};
  for (const auto& mistake : mistakes)
    CHECK_THAT(error(entry(R"("url": "https://a", "oauth": )" + mistake.first)),
               Contains(mistake.second));
}

} // namespace
} // namespace roomhost::test
