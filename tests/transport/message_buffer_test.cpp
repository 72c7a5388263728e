#include <roomhost/transport/message_buffer.hpp>

#include <roomhost/messages/limits.hpp>

#include <catch2/catch.hpp>
#include <fmt/core.h>

#include <array>
#include <random>

using namespace roomhost;

namespace {

/// What became of `text`, given in pieces whose sizes `next_size` chooses.
std::string buffered(MessageBuffer& buffer, std::string_view text,
                     const std::function<std::size_t()>& next_size) {
  while (!text.empty()) {
    const auto piece = text.substr(0, next_size());
    buffer.append(piece);
    text.remove_prefix(piece.size());
  }
  const auto message = buffer.finish();
  if (!message)
    return "nothing";
  if (const auto* json = std::get_if<Json>(&*message))
    return std::string{json->text()};
  const auto& unreadable = std::get<Unreadable>(*message);
  const std::array causes{"large", "deep", "malformed"};
  return fmt::format("{} {}", causes.at(static_cast<std::size_t>(unreadable.cause)),
                     unreadable.answers.value);
}

std::string buffered(std::string_view text, std::size_t limit = 1000) {
  MessageBuffer buffer{{.max_message_bytes = limit, .max_depth = 4}};
  return buffered(buffer, text, [] { return 1; });
}

/// Values that are full of what could be mistaken for the envelope.
std::string misleading_value(std::mt19937& random, int depth) {
  const std::array leaves{R"("\"id\":9,")", R"("\\")", R"("}]")",    R"("{[")",
                          R"("method")",    "77",      R"("\\\"é")", "null"};
  const auto kind = depth == 0 ? 0 : random() % 3;
  if (kind == 0)
    return leaves.at(random() % leaves.size());
  const auto first = misleading_value(random, depth - 1);
  const auto second = misleading_value(random, depth - 1);
  return kind == 1 ? fmt::format("[{} ,{}]", first, second)
                   : fmt::format(R"({{"id":{},"method": {}}})", first, second);
}

} // namespace

TEST_CASE("a message at the limit is kept and one past it is only named", "[T8][fault12]") {
  const std::string text = R"({"result":{"id":1},"id":7})";
  CHECK(buffered(text, text.size()) == text);
  CHECK(buffered(text, text.size() - 1) == "large 7");
}

TEST_CASE("only a whole positive integer id of an answer is reported", "[T8]") {
  CHECK(buffered(R"( { "id" : 12 , "result": 1})", 4) == "large 12");
  CHECK(buffered(R"({"id":"3"})", 4) == "large 3");
  CHECK(buffered(R"({"id":3,"id":4})", 4) == "large 3");
  for (const auto* text :
       {R"({"id":3,"method":"x"})", R"({"id":"3a"})", R"({"id":-3})", R"({"id":1.5})",
        R"({"id":[3]})", R"({"id":1 2})", R"({"id":12)", R"({"id":99999999999999999999999})",
        R"({"ids":3})", R"([{"id":3}])", R"({"a":1}{"id":3})"}) {
    CAPTURE(text);
    CHECK(buffered(text, 4) == "large 0");
  }
}

TEST_CASE("a broken object is reported and a banner is not", "[fault11]") {
  CHECK(buffered(R"({"id":5,"result":NaN})") == "malformed 5");
  CHECK(buffered(R"({"result":[[[[[1]]]]],"id":6})") == "deep 6");
  CHECK(buffered("[info] listening") == "nothing");
  CHECK(buffered(" \r") == "nothing");
  CHECK(buffered("") == "nothing");
  CHECK(buffered("42\r") == "42");
}

TEST_CASE("a message means the same however it is split", "[T8][T10]") {
  std::mt19937 random{20240611};
  constexpr std::size_t limit = 120;
  MessageBuffer buffer{{.max_message_bytes = limit}};
  int too_large = 0;
  for (int round = 0; round < 2000; ++round) {
    const auto id = random() + 1;
    const bool is_request = random() % 4 == 0;
    std::array members{fmt::format(R"("id" :{} )", id),
                       R"("result":)" + misleading_value(random, 4),
                       std::string{is_request ? R"("method":"ping")" : R"("jsonrpc":"2.0")"}};
    std::shuffle(members.begin(), members.end(), random);
    const auto text = fmt::format("{{{},{}, {}}}", members[0], members[1], members[2]);
    too_large += text.size() > limit ? 1 : 0;

    CAPTURE(text);
    REQUIRE(buffered(buffer, text, [&] { return 1 + random() % 40; }) ==
            (text.size() > limit ? fmt::format("large {}", is_request ? 0 : id) : text));
  }
  CHECK(too_large > 400);
  CHECK(too_large < 1600);
}

TEST_CASE("a message stays whole when it moves into a block of tens of megabytes") {
  const std::string piece(1 * mib, 'x');
  MessageBuffer buffer{{.max_message_bytes = 64 * mib}};
  for (const std::string_view each : {std::string_view{"[\"a"}, {piece}, {"z\"]"}})
    buffer.append(each);
  const auto message = buffer.finish();
  REQUIRE(message);
  CHECK((std::get<Json>(*message).text() == "[\"a" + piece + "z\"]"));
}
