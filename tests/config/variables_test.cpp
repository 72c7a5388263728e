#include "config_fixture.hpp"

#include <roomhost/config/variables.hpp>

#include <random>

namespace roomhost::test {
namespace {

const Environment some_variables{
    {"A", "alpha"}, {"EMPTY", ""}, {"TRICK", "${A}"}, {"HOME", "/home/user"}};

Result<config::Expansion> expanded(std::string_view text, bool bare_names = false) {
  const auto read = [](std::string_view path) -> Result<std::string> {
    return " in " + std::string{path} + "\n";
  };
  return config::expand_variables(text, {some_variables, read, bare_names});
}

const std::vector<std::pair<std::string, std::string>> spellings{
    {"${A}", "alpha"},
    {"${env:A}", "alpha"},
    {"{env:A}", "alpha"},
    {"${A:-${UNSET}}", "alpha"},
    {"${EMPTY}", ""},
    {"${EMPTY:-d}", "d"},
    {"${UNSET:-}", ""},
    {"${UNSET:-${A}{x}}", "alpha{x}"},
    {"${TRICK}", "${A}"},
    {"$${A}", "${A}"},
    {"{file:a b}", "in a b"},
    {"${file:~/k}", "in ~/k"},
    {"${userHome}", "/home/user"},
    {"${workspaceFolder}", workspace_text},
    {"${pathSeparator}", "/"},
    {"$A ", "$A "},
    {"${1} $5 pa$word", "${1} $5 pa$word"},
    {"f({env:process.env}, {file:'a'})", "f({env:process.env}, {file:'a'})"},
    {"é}", "é}"},
};

TEST_CASE("Any run of references expands to the run of their values") {
  std::mt19937 random{22};
  for (int round = 0; round < 2000; ++round) {
    std::string text;
    std::string expected;
    for (auto count = random() % 6; count > 0; --count) {
      const auto& [written, value] = spellings[random() % spellings.size()];
      text += written;
      expected += value;
    }
    CAPTURE(text);
    const auto expansion = expanded(text);
    REQUIRE(expansion);
    REQUIRE(expansion->text == expected);
  }
}

TEST_CASE("Jumbled references never put a value in an error or leave a secret unlisted", "[P5]") {
  const Strings pieces{"$", "{", "}", "${", ":-", "env:", "file:", "input:", "A", "${A}", "x", " "};
  std::mt19937 random{23};
  for (int round = 0; round < 20'000; ++round) {
    std::string text;
    for (auto count = random() % 10; count > 0; --count)
      text += pieces[random() % pieces.size()];
    CAPTURE(text);
    const auto expansion = expanded(text, round % 2 == 0);
    if (!expansion)
      REQUIRE_THAT(expansion.error().detail, !Contains("alpha"));
    else if (expansion->text.find("alpha") != std::string::npos)
      REQUIRE_THAT(expansion->secrets, Catch::VectorContains<std::string>("alpha"));
  }
}

TEST_CASE("Folders and defaults are not secrets") {
  CHECK(expanded("${HOME}${userHome}${UNSET:-public}${A}{file:k}")->secrets ==
        Strings{"alpha", "in k"});
}

TEST_CASE("A bare name is a variable only where that is asked for") {
  CHECK(expanded("$A/$b", true)->text == "alpha/$b");
  CHECK(expanded("$A")->kept_bare_name);
  CHECK_FALSE(expanded("pa$word $5")->kept_bare_name);
}

TEST_CASE("A reference that cannot be expanded is refused with its cause") {
  CHECK_THAT(expanded("{env:UNSET}").error().detail, Contains("variable UNSET is not set"));
  CHECK_THAT(expanded("${A").error().detail, Contains("not closed"));
  CHECK_THAT(expanded("${command:pick}").error().detail, Contains("is not ${NAME}"));
  CHECK_THAT(expanded(workspace_marker).error().detail, Contains("NUL"));
  CHECK_THAT(expanded(join(Strings(1000, "${U:-"), "") + std::string(1000, '}')).error().detail,
             Contains("nests over"));
}

} // namespace
} // namespace roomhost::test
