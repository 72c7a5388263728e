#include "json_oracle.hpp"

#include <roomhost/messages/json/validator.hpp>
#include <roomhost/messages/json/writer.hpp>

#include <catch2/catch.hpp>

#include <cmath>
#include <random>

namespace roomhost::test {
namespace {

class JsonMaker {
public:
  explicit JsonMaker(unsigned seed) : random_{seed} {}

  std::string value(int depth) {
    switch (random_() % (depth > 0 ? 5 : 2)) {
    case 0:
      return pick({"0", "-0", "7", "-12", "1.10", "1E+2", "2e-3", "9007199254740993", "true",
                   "false", "null", "-9223372036854775808", "123456789012345678901234567890"});
    case 1:
      return text();
    case 2:
      return "[" + list([&] { return value(depth - 1); }) + "]";
    default:
      return "{" + list([&] { return text() + space() + ":" + value(depth - 1); }) + "}";
    }
  }

  /// Changes, adds or drops one byte.
  std::string damage(std::string json) {
    const auto at = random_() % json.size();
    const auto removed = random_() % 2;
    const auto any = std::string(1, static_cast<char>(random_()));
    return json.replace(at, removed, pick({"", "\"", "\\", ",", "]", "}", "0", "e", "\n", any}));
  }

private:
  std::string pick(const std::vector<std::string>& options) {
    return options[random_() % options.size()];
  }

  std::string space() { return pick({"", "", " ", "\r\n\t"}); }

  std::string text() {
    std::string out = "\"";
    for (auto count = random_() % 5; count > 0; --count)
      out += pick({"a", "plain text", "\\\"", "\\\\", "\\/", "\\b\\f\\n\\r\\t", "\\u0000",
                   "\\u00e9", "\\u20AC", "é", "€", "😀", "}],:", "\x7F"});
    return out + "\"";
  }

  std::string list(const std::function<std::string()>& item) {
    std::string out = space();
    for (auto count = random_() % 4; count > 0; --count)
      out += item() + space() + (count > 1 ? "," + space() : "");
    return out;
  }

  std::mt19937 random_;
};

std::string as_json_text(std::string_view text) {
  std::string out;
  append_json(out, text);
  return out;
}

std::string verdict(const Result<Json>& parsed) {
  return parsed ? std::string{parsed->text()} : parsed.error().message();
}

Result<Json> parse_in_pieces(std::string_view text, std::size_t piece, std::size_t depth) {
  JsonValidator validator{depth};
  std::string arrived;
  for (std::size_t at = 0; at < text.size(); at += piece) {
    arrived += text.substr(at, piece);
    validator.advance(arrived);
  }
  return validator.finish(arrived);
}

} // namespace

TEST_CASE("what is not JSON is refused without being quoted") {
  for (const std::string bad : {"",
                                " ",
                                "{",
                                "[1,]",
                                "[,1]",
                                "[1 2]",
                                "[1}",
                                R"({"a"})",
                                R"({"a":})",
                                R"({"a":1,})",
                                "{a:1}",
                                "{1:1}",
                                "01",
                                "1.",
                                ".1",
                                "-",
                                "+1",
                                "1e",
                                "NaN",
                                "tru",
                                "nulll",
                                "1 1",
                                "{}}",
                                "'a'",
                                "\"a",
                                "\"\n\"",
                                R"("\x")",
                                R"("\u12g4")",
                                R"("\)",
                                "\"\xC0\x80\"",
                                "\"\xED\xA0\x80\"",
                                "\"\xF4\x90\x80\x80\"",
                                "\"\xE2\x82\"",
                                "\xEF\xBB\xBF{}",
                                "/**/1",
                                "\f1"}) {
    INFO(bad);
    const auto parsed = Json::parse(bad);
    REQUIRE_FALSE(parsed);
    CHECK(parsed.error().code == Errc::invalid_request);
  }
  CHECK_FALSE(Json::parse({'1', '\0'}));
  CHECK(Json::parse(R"({"token": hunter2})").error().detail == "invalid JSON at byte 11");
  CHECK(Json::parse("[1,").error().detail == "JSON ends too early");
}

TEST_CASE("JSON nesting is allowed up to the limit and needs no stack") {
  const auto nested = [](std::size_t depth) {
    return std::string(depth, '[') + std::string(depth, ']');
  };
  CHECK(Json::parse(nested(8), 8));
  CHECK(Json::parse(nested(9), 8).error().code == Errc::limit_exceeded);
  CHECK(Json::parse(nested(100'000), 100'000)->elements().size() == 1);
}

TEST_CASE("values keep their spelling through a view and a writer", "[T10][fault13]") {
  for (const std::string spelling :
       {"9007199254740993", "123456789012345678901234567890", "1.10", "1E400", "-0.0",
        R"("\ud83d")", R"("\udc00\ud83d")", R"("\u00e9é\/")", R"({"b":1,"a":2,"b":3})"}) {
    const auto message = *Json::parse("\n{\"\\u006b\":\r\n" + spelling + "\n}\n");
    CHECK(message.text().find_first_of("\r\n") == std::string_view::npos);
    CHECK(JsonObject{}.add("v", message["k"]).take() == "{\"v\":" + spelling + "}");
    CHECK(JsonObject{}.add(message.members().at(0)).take() == "{\"\\u006b\":" + spelling + "}");
  }
}

TEST_CASE("a JSON lookup that finds nothing is absent and chains") {
  const auto json = *Json::parse(R"({"a":{"b":null},"s":"a","l":["a"],"a":2})");
  CHECK(json["a"]["b"].present());
  CHECK(json["a"]["b"].missing());
  for (const auto& absent : {json["b"], json["x"]["y"], json["s"]["a"], json["l"]["a"]}) {
    CHECK_FALSE(absent.present());
    CHECK(absent.string().empty());
    CHECK_FALSE(absent.equals(""));
    CHECK_FALSE(absent.integer());
    CHECK(absent.members().empty());
    CHECK(absent.elements().empty());
  }
}

TEST_CASE("only a whole number that fits is a JSON integer") {
  CHECK(JsonView{"9223372036854775807"}.integer() == INT64_MAX);
  for (const auto* other : {"9223372036854775808", "1.0", "1e2", "\"1\"", "true"})
    CHECK_FALSE(JsonView{other}.integer());
  CHECK(JsonView{"-2.5e1"}.number() == -25.0);
  CHECK_FALSE(JsonView{"null"}.number());
}

TEST_CASE("a surrogate pair is one character and half of one is a replacement") {
  CHECK(JsonView{R"("\ud83d\uDE00")"}.string() == "😀");
  CHECK(JsonView{R"("\ud83d")"}.string() == "\uFFFD");
  CHECK(JsonView{R"("\ude00\ud83d\u0041\ud83d\n")"}.string() == "\uFFFD\uFFFDA\uFFFD\n");
}

TEST_CASE("a shared part outlives the JSON that it came from") {
  auto whole = *Json::parse(R"({"part":["long enough to be on the heap"]})");
  const auto part = whole.share(whole["part"]);
  whole = Json{};
  CHECK(part.text() == R"(["long enough to be on the heap"])");
}

TEST_CASE("the JSON writer spells each kind of value") {
  const auto text = JsonObject{}
                        .add("text", "\"\\\n\x01é\xFF")
                        .add("numbers", JsonArray{}.add(-1).add(0.5).add(NAN).add(RequestId{7}))
                        .add("flag", true)
                        .add("none", std::optional<int>{})
                        .add_if_present("absent", JsonView{})
                        .add("null", JsonView{})
                        .add("list", std::vector<std::string>{})
                        .add("map", std::map<std::string, std::string>{{"k", "v"}})
                        .take();
  CHECK(text ==
        R"({"text":"\"\\\n\u0001é)"
        "\uFFFD"
        R"(","numbers":[-1,0.5,null,7],"flag":true,"null":null,"list":[],"map":{"k":"v"}})");
}

TEST_CASE("any bytes are written as a valid JSON string that reads back") {
  std::mt19937 random{3};
  for (int round = 0; round < 3000; ++round) {
    std::string bytes(random() % 24, '\0');
    const bool ascii = round % 2 == 0;
    for (auto& byte : bytes)
      byte = static_cast<char>(random() % (ascii ? 0x80 : 0x100));
    const auto written = as_json_text(bytes);
    const auto parsed = Json::parse(written);
    REQUIRE(parsed);
    REQUIRE(reads_as(*parsed, boost::json::parse(written)));
    REQUIRE(as_json_text(parsed->string()) == written);
    REQUIRE((!ascii || parsed->string() == bytes));
  }
}

TEST_CASE("every byte at every offset in a string is judged as Boost judges it") {
  for (std::size_t offset = 0; offset < 18; ++offset) {
    for (int byte = 0; byte < 256; ++byte) {
      std::string text(24, 'n');
      text[offset] = static_cast<char>(byte);
      INFO("byte " << byte << " at " << offset);
      REQUIRE(agrees_with_boost('"' + text + '"', 4));
    }
  }
}

TEST_CASE("random JSON and damaged JSON are read as Boost reads them") {
  JsonMaker maker{5};
  int refused = 0;
  for (int round = 0; round < 2000; ++round) {
    const auto text = maker.value(4);
    const auto damaged = maker.damage(text);
    INFO(text << "\n" << damaged);
    REQUIRE(Json::parse(text));
    REQUIRE(agrees_with_boost(text, 8));
    REQUIRE(agrees_with_boost(text, 2));
    REQUIRE(agrees_with_boost(damaged, 8));
    refused += Json::parse(damaged) ? 0 : 1;
  }
  CHECK(refused > 500);
}

TEST_CASE("JSON that is checked as it arrives gets the verdict of the whole") {
  JsonMaker maker{6};
  for (std::size_t round = 0; round < 2000; ++round) {
    const auto text = round % 2 == 0 ? maker.value(4) : maker.damage(maker.value(4));
    const auto depth = 2 + round % 3;
    INFO(text);
    for (const std::size_t piece : {1, 3, 11})
      REQUIRE(verdict(parse_in_pieces(text, piece, depth)) == verdict(Json::parse(text, depth)));
  }
  const auto long_number = "[" + std::string(2000, '7') + ",1]";
  CHECK(verdict(parse_in_pieces(long_number, 100, 2)) == long_number);
}

TEST_CASE("lookups step over large containers to the right place") {
  JsonMaker maker{7};
  std::string text = "[]";
  for (int depth = 0; depth < 4; ++depth) {
    JsonArray many;
    for (int count = 0; count < 200; ++count)
      many.add(JsonView{maker.value(2)});
    const JsonView inner{text};
    text = JsonObject{}.add("a", inner).add("b", many.add(inner)).add("last", depth).take();
    const auto parsed = parse_in_pieces(" " + text, 1000, 16);
    REQUIRE(parsed);
    CHECK(parsed->share((*parsed)["b"]).elements().size() == 201);
    CHECK((*parsed)["last"].integer() == depth);
    CHECK(reads_as(*parsed, boost::json::parse(text)));
  }
}

} // namespace roomhost::test
