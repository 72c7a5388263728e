#include "actors/real/omp_host.hpp"

#include <roomhost/messages/base64.hpp>
#include <roomhost/messages/functions.hpp>
#include <roomhost/messages/json/writer.hpp>

#include <boost/crc.hpp>
#include <fmt/core.h>

#include <random>

using namespace roomhost;
using namespace roomhost::test;
using Catch::Contains;

namespace {

std::string big_endian(std::uint32_t number) {
  std::string bytes;
  for (int shift = 24; shift >= 0; shift -= 8)
    bytes += static_cast<char>(number >> shift);
  return bytes;
}

std::string png_chunk(const std::string& type, const std::string& data) {
  const auto body = type + data;
  boost::crc_32_type crc;
  crc.process_bytes(body.data(), body.size());
  return big_endian(static_cast<std::uint32_t>(data.size())) + body + big_endian(crc.checksum());
}

/// A PNG of grey noise in base64, about a byte for each pixel. Each row is one stored block.
std::string noisy_png(std::uint32_t width, std::uint32_t height) {
  std::minstd_rand noise{width};
  std::string stream = "\x78\x01";
  std::uint32_t sum = 1;
  std::uint32_t sum_of_sums = 0;
  for (std::uint32_t row = 1; row <= height; ++row) {
    const auto size = width + 1;
    for (const std::uint32_t byte : {row == height ? 1U : 0U, size, size >> 8U, ~size, ~size >> 8U})
      stream += static_cast<char>(byte);
    for (std::uint32_t at = 0; at < size; ++at) {
      const auto byte = static_cast<std::uint8_t>(at == 0 ? 0 : noise());
      stream += static_cast<char>(byte);
      sum = (sum + byte) % 65521;
      sum_of_sums = (sum_of_sums + sum) % 65521;
    }
  }
  const auto header = big_endian(width) + big_endian(height) + '\x08' + std::string(4, '\0');
  return to_base64("\x89PNG\r\n\x1a\n" + png_chunk("IHDR", header) +
                   png_chunk("IDAT", stream + big_endian(sum_of_sums << 16U | sum)) +
                   png_chunk("IEND", ""));
}

FunctionTool image_tool(std::string name, const std::string& data, const char* type = "image/png") {
  const auto block = JsonObject{}.add("type", "image").add("data", data).add("mimeType", type);
  const auto result = JsonObject{}.add("content", JsonArray{}.add(block)).json();
  return {.name = std::move(name),
          .run = [result](const auto&, const auto&, const auto& done) { done(result); }};
}

FunctionTool mirror_tool(std::string name, std::string schema) {
  return {std::move(name), "Answers with its arguments.", std::move(schema),
          [](const FunctionCall& call, const auto&, const auto& done) {
            done(text_result(call.arguments.text()));
          }};
}

/// The URL of the latest image that the model was sent, or nothing.
std::string last_image_url(const OmpHost& real) {
  std::string url;
  for (const auto& message : real.last_model_request()["messages"].elements())
    for (const auto& part : message["content"].elements())
      if (part["type"].equals("image_url"))
        url = part["image_url"]["url"].string();
  return url;
}

std::string png_size(const std::string& url) {
  return from_base64(url.substr(url.find(',') + 1, 32)).value().substr(16);
}

} // namespace

TEST_CASE("an image reaches the model whole, or scaled to what providers take", "[omp][T7]") {
  OmpHost real;
  const auto screenshot = noisy_png(1500, 1000);
  const auto tall = noisy_png(100, 10'000);
  const auto small = noisy_png(30, 30);
  const auto room = real.put(
      "a", real.settings({function_server(
               "s", {image_tool("shot", screenshot), image_tool("tall", tall),
                     image_tool("heavy", noisy_png(2000, 2000)), image_tool("junk", "anVuaw=="),
                     image_tool("mislabelled", small, "image/jpeg")})}));

  real.say(room, "CALL shot");
  CHECK((last_image_url(real) == "data:image/png;base64," + screenshot));
  CHECK_THAT(real.say(room, "CALL tall"), Contains("scaled from 100x10000 to 40x4000"));
  CHECK(png_size(last_image_url(real)) == big_endian(40) + big_endian(4000));
  real.say(room, "CALL mislabelled");
  CHECK(last_image_url(real) == "data:image/png;base64," + small);
  CHECK_THAT(real.say(room, "CALL junk"), Contains("cannot be read"));
  real.say(room, "CALL heavy");
  CHECK(last_image_url(real).size() < 5'000'100);
  CHECK(last_image_url(real).size() > 100'000);

  const auto outcome = real.complete<TurnOutcome>([&](auto done) {
    real.host().turn(room, {Prompt{"look", {{tall, "image/png"}}}}, std::move(done));
  });
  CHECK(must(outcome).status == TurnStatus::completed);
  CHECK(last_image_url(real).size() < 1'000'000);
}

TEST_CASE("with full results a text-only model hears rows and complaints, and gets no image",
          "[omp][T7][P6]") {
  OmpHost real;
  FaultServer server{real, "s"};
  server.stdio().env["TOKEN"] = "server-secret";
  auto settings =
      real.settings({server.spec, function_server("f", {image_tool("shot", noisy_png(30, 30))})});
  settings.agent->tool_results = ToolResults::full;
  settings.agent->images = false;
  const auto room = real.put("a", settings);
  const auto call = [&](std::string_view tool, std::string_view key, std::string_view value) {
    return real.say(room, fmt::format("CALL {} {}", tool, JsonObject{}.add(key, value).take()));
  };

  CHECK(call("reject", "error", R"({"code":-32602,"message":"under 50, server-secret"})") ==
        "RESULT: invalid_request: under 50, ***");
  CHECK_THAT(call("reject", "error", R"({"code":-32603,"message":"db is down"})"), !Contains("db"));
  CHECK_THAT(call("verbatim", "result",
                  R"({"content":[{"type":"text","text":"1 row"}],"structuredContent":{"a":[7]}})"),
             Contains("1 row") && Contains(R"({"a":[7]})"));
  CHECK_THAT(real.say(room, R"(CALL sized {"bytes":2000000})"), Contains("artifact://"));
  CHECK_THAT(real.say(room, "CALL shot"), Contains("image omitted"));
  CHECK(last_image_url(real).empty());
}

TEST_CASE("a server gets the arguments that the model passed, under its own names",
          "[omp][T10][T12]") {
  OmpHost real;
  const std::string odata = R"({"$ref":"#/$defs/a","$defs":{"a":{"required":["$skip"],)"
                            R"("properties":{"$skip":{"type":"integer"},"filter":)"
                            R"({"type":"object"}},"additionalProperties":false}}})";
  auto loaded = function_server(
      "s", {mirror_tool("odata", odata), mirror_tool("plain", R"({"type":"object"})"),
            mirror_tool("indexed", R"({"type":"object","properties":{"i":{"type":"string"}}})")});
  loaded.always_load = true;
  const auto room =
      real.put("a", real.settings({loaded, function_server("d", {mirror_tool("later", odata)})}));
  const auto from_eval = [&](std::string_view call) {
    const auto code = fmt::format("console.log(await tool.mcp__s_{})", call);
    return real.say(room,
                    "CALL eval " + JsonObject{}.add("language", "js").add("code", code).take());
  };

  CHECK(real.say(room, R"(CALL odata {"_skip":5,"filter":{"_skip":1}})") ==
        R"(RESULT: {"$skip":5,"filter":{"_skip":1}})");
  CHECK(real.say(room, R"(CALL later {"$skip":5})") == R"(RESULT: {"$skip":5})");
  CHECK_THAT(from_eval("plain({a: 1})"), Contains(R"({"a":1})"));
  CHECK_THAT(from_eval("plain({i: 'mine'})"), Contains(R"({"i":"mine"})"));
  CHECK_THAT(from_eval("indexed({i: 'js prelude'})"), Contains(R"({"i":"js prelude"})"));
}
