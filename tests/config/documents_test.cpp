#include "config_fixture.hpp"

#include <roomhost/config/document.hpp>
#include <roomhost/config/env_file.hpp>

namespace roomhost::test {
namespace {

using namespace std::string_literals;

TEST_CASE_METHOD(ConfigFixture, "A file from Windows loads and names a variable that is unset",
                 "[fault22]") {
  const auto* text =
      "\xEF\xBB\xBF// Ours\r\n{\r\n \"mcpServers\": { /* one */\r\n"
      "  \"crm\": {\"url\": \"https://crm.example/mcp\",\r\n"
      "   \"headers\": {\"Authorization\": \"Bearer ${TOKEN}\",},},\r\n},\r\n} // end";
  CHECK(http(load(text).settings.servers.at(0)).headers ==
        Headers{{"Authorization", "Bearer " + token}});
  environment.erase("TOKEN");
  CHECK_THAT(error(text),
             Contains("mcpServers.crm.headers.Authorization: the variable TOKEN is not set"));
}

TEST_CASE("A comment may stand between any two tokens") {
  const Strings tokens{"{", "\"a\"", ":",     "[", "1",         ",", "-2.50", ",",
                       "{", "}",     ",",     "[", "]",         ",", "true",  ",",
                       "]", ",",     "\"b\"", ":", "\"//\\n\"", ",", "}"};
  for (const std::string comment :
       {"/* c */", "/***/", "/** c **/", "// c\n", " /**/ /**/ //\r\n// \"\n "}) {
    CAPTURE(comment);
    const auto document = config::parse_document(join({"", join(tokens, comment), ""}, comment));
    INFO((document ? "" : document.error().detail));
    REQUIRE(document);
    CHECK(document->text() == R"({"a":[1,-2.50,{},[],true],"b":"//\n"})");
  }
}

TEST_CASE_METHOD(ConfigFixture, "Broken JSON is refused with its line and its cause") {
  const std::vector<std::pair<std::string, std::string>> cases{
      {"{\n\"a\": 1\n\"b\": \"s3cret-t0ken\"}", "line 3, column 1: not valid JSON"},
      {"{\n'a': 1}", "line 2, column 1: JSON strings need straight double quotes"},
      {"{\"a\": “b”}", "straight double quotes"},
      {R"({"a": "C:\Users"})", "a backslash"},
      {"{\"a\": \"caf\xE9 au lait\"}", "not UTF-8"},
      {"{\"a\": \"b\n}", "a string is not closed"},
      {"{\"a\": [1", "ends before"},
      {"{} /* open", "ends before"},
      {"{}}", "more after the end"},
      {R"("mcpServers": {})", "more after the end"},
      {"{\"mcpServers\": {\"a\": {},\n\"\\u0061\": {}}}", "line 2"},
      {R"({"mcpServers": {"a": {}, "a": {}}})", R"(the key "a" is repeated)"},
      {"```json\n{}\n```", "Markdown fence"},
      {R"({"a": "\udc00 is cut"})", "half of a surrogate pair"},
      {"[]", "must hold a JSON object"},
      {" \n", "is empty"},
      {"\xFF\xFE{\0}\0"s, "UTF-16"},
      {"{\0}\0"s, "UTF-16"},
      {std::string(100'000, '['), "nested more than 64 deep"},
      {"[mcp_servers.a]\ncommand = \"x\"", "only if its name ends in .toml"},
  };
  for (const auto& [text, expected] : cases)
    CHECK_THAT(error(text), Contains(expected));
}

TEST_CASE_METHOD(ConfigFixture, "Broken TOML is refused with its line and without its text",
                 "[P5]") {
  name = "config.toml";
  CHECK_THAT(error(""), Contains("is empty"));
  CHECK_THAT(error("a = 1\nKEY = tr0ub4dor\n"),
             Contains("line 2") && Contains("not valid TOML") && !Contains("tr0"));
  CHECK_THAT(error("KEY = 12345678901234567890123"), !Contains("12345678"));
  CHECK_THAT(error("[mcp_servers.a]\n[mcp_servers.a]\n"),
             Contains("line 2") && Contains("redefine"));
  CHECK_THAT(error(join(Strings(200, "a"), ".") + " = 1"), Contains("nested more than 64 deep"));
  CHECK_THAT(error(join(Strings(200'000, "a"), ".") + " = 1"), Contains("line 1: has over"));
}

TEST_CASE_METHOD(ConfigFixture, "A config may be 4 MiB and no more") {
  auto text = "{}" + std::string(config::max_document_bytes - 2, ' ');
  CHECK(load(text).settings == RoomSettings{});
  CHECK_THAT(error(text + ' '), Contains("over the limit of 4 MiB"));
  CHECK_THAT(load_config("/dev/zero", {}).error().detail, Contains("over the limit of 4 MiB"));
  CHECK_THAT(load_config(dir.path(), {}).error().detail, Contains("Is a directory"));
}

TEST_CASE_METHOD(ConfigFixture, "A small config cannot expand without bound") {
  environment["BIG"] = std::string(mib, 'x');
  const auto uses = [](std::size_t count, std::string_view separator) {
    return entry(R"("command": "x", "args": [")" + join(Strings(count, "${BIG}"), separator) +
                 "\"]");
  };
  CHECK_THAT(error(uses(1000, "")), Contains("expands to over 4 MiB"));
  CHECK_THAT(error(uses(1000, R"(",")")), Contains("comes to over 32 MiB"));
}

TEST_CASE("An envFile is read as dotenv files are written") {
  const auto environment = config::parse_env_file(
      "# comment\r\n\r\nexport A=1\r\n B = two words # why\r\nC=\"a\\nb \\\"#\\\"\" # why\r\n"
      "D='$A\\n'\r\nE=\r\nF=a#b=c\r\nG=\"one\r\ntwo\"\r\nA=last");
  REQUIRE(environment);
  CHECK(*environment == Environment{{"A", "last"},
                                    {"B", "two words"},
                                    {"C", "a\nb \"#\""},
                                    {"D", "$A\\n"},
                                    {"E", ""},
                                    {"F", "a#b=c"},
                                    {"G", "one\ntwo"}});
}

TEST_CASE_METHOD(ConfigFixture, "A broken envFile is refused with its line and without its text",
                 "[P5]") {
  for (const auto& line : {token, "B=\"" + token, "B='" + token + "'x", "B=" + token + '\0'}) {
    dir.write(".env", "\xEF\xBB\xBF"
                      "A=1\n" +
                          line);
    CHECK_THAT(error(entry(R"("command": "x", "envFile": ".env")")),
               Contains("s.envFile: ") && Contains(".env: line 2: "));
  }
}

} // namespace
} // namespace roomhost::test
