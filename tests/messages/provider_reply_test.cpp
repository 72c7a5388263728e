#include <roomhost/messages/provider/reply_mask.hpp>
#include <roomhost/messages/provider/reply_reader.hpp>

#include <catch2/catch.hpp>
#include <fmt/core.h>

namespace roomhost::test {
namespace {

using enum ProviderApi;

constexpr std::uint64_t request_estimate = 777;

std::string events(const std::vector<std::string>& all) {
  std::string stream;
  for (const auto& data : all)
    stream += "data: " + data + "\r\n\r\n";
  return stream;
}

/// Input, output, cache read and cache write, and then any error.
std::string read_in_pieces(ProviderApi api, std::string_view reply, bool whole, std::size_t size) {
  provider::ReplyReader reader{provider::format_of(api), request_estimate};
  for (std::size_t at = 0; at < reply.size(); at += size)
    reader.feed(reply.substr(at, size));
  if (whole)
    reader.end();
  const auto usage = reader.usage();
  auto text = fmt::format("{} {} {} {}{}", usage.input, usage.output, usage.cache_read,
                          usage.cache_write, usage.estimated ? " estimated" : "");
  if (const auto& error = reader.error())
    text += fmt::format(", {} {}", error->status, error->message);
  return text;
}

/// It must be the same in pieces of any size.
std::string counted(ProviderApi api, std::string_view reply, bool whole = true) {
  auto at_once = read_in_pieces(api, reply, whole, reply.size());
  for (std::size_t size = 1; size < reply.size(); ++size)
    if (const auto cut = read_in_pieces(api, reply, whole, size); cut != at_once)
      FAIL("in pieces of " << size << " it is " << cut << ", and whole it is " << at_once);
  return at_once;
}

std::string cut_off(ProviderApi api, std::string_view reply) {
  return counted(api, reply, false);
}

constexpr auto message_start =
    R"({"type":"message_start","message":{"usage":{"input_tokens":60,"output_tokens":1,)"
    R"("cache_read_input_tokens":30,"cache_creation_input_tokens":10}}})";
constexpr auto text_delta = R"({"delta":{"type":"text_delta","text":"0123456789ab"}})";
constexpr auto chat_delta = R"({"choices":[{"delta":{"content":"0123456789ab"}}],"usage":null})";

} // namespace

TEST_CASE("input leaves out cached tokens, and output includes reasoning", "[S3]") {
  CHECK(counted(anthropic, events({message_start, text_delta,
                                   R"({"delta":{"stop_reason":"end_turn"},)"
                                   R"("usage":{"input_tokens":null,"output_tokens":20}})"})) ==
        "60 20 30 10");

  const std::string chat = R"("usage":{"prompt_tokens":100,"completion_tokens":20,)"
                           R"("prompt_tokens_details":{"cached_tokens":40},)"
                           R"("completion_tokens_details":{"reasoning_tokens":5}}})";
  CHECK(counted(openai_chat, events({chat_delta, R"({"choices":[{"finish_reason":"stop"}]})",
                                     R"({"choices":[],)" + chat, "[DONE]"})) == "60 20 40 0");
  CHECK(counted(openai_chat, "\n{\"choices\":[{\"message\":{}}],\n" + chat) == "60 20 40 0");

  const std::string response = R"({"error":null,"usage":{"input_tokens":100,"output_tokens":20,)"
                               R"("input_tokens_details":{"cached_tokens":40}}})";
  CHECK(counted(openai_responses, response) == "60 20 40 0");
  CHECK(cut_off(openai_responses, events({R"({"response":{"usage":null}})", R"({"delta":"text"})",
                                          R"({"response":)" + response + "}"})) == "60 20 40 0");

  const std::string first = R"({"candidates":[{"content":{"parts":[{"text":"a"}]}}],)"
                            R"("usageMetadata":{"promptTokenCount":100}})";
  const std::string last = R"({"candidates":[{"finishReason":"STOP"}],"usageMetadata":{)"
                           R"("promptTokenCount":100,"cachedContentTokenCount":40,)"
                           R"("candidatesTokenCount":15,"thoughtsTokenCount":5}})";
  CHECK(counted(gemini, events({first, last})) == "60 20 40 0");
  CHECK(counted(gemini, "[" + first + ",\r\n" + last + "]") == "60 20 40 0");
}

TEST_CASE("what the provider did on the way to its answer is counted too", "[S3]") {
  CHECK(counted(anthropic,
                R"({"usage":{"input_tokens":10,"output_tokens":2,"iterations":[)"
                R"({"type":"compaction","input_tokens":900,"output_tokens":50},)"
                R"({"type":"message","input_tokens":10,"output_tokens":2}]}})") == "910 52 0 0");
}

TEST_CASE("a count of no output stands only once the model has finished", "[S3]") {
  const auto* usage = R"({"usage":{"prompt_tokens":7,"completion_tokens":0}})";
  const auto* finish = R"({"choices":[{"finish_reason":"stop"}]})";
  CHECK(counted(openai_chat, events({chat_delta, finish, usage})) == "7 0 0 0");
  CHECK(counted(openai_chat, events({chat_delta, usage, finish})) == "7 3 0 0 estimated");
}

TEST_CASE("a reply with no final count stands at an estimate", "[S3]") {
  CHECK(cut_off(openai_chat, "") == "777 0 0 0 estimated");
  CHECK(cut_off(openai_chat, events({chat_delta, chat_delta})) == "777 6 0 0 estimated");
  CHECK(counted(openai_chat, events({chat_delta, "[DONE]"})) == "777 3 0 0 estimated");
  CHECK(cut_off(anthropic, events({message_start, text_delta})) == "60 4 30 10 estimated");
  CHECK(counted(anthropic, events({message_start, text_delta})) == "60 4 30 10 estimated");
}

TEST_CASE("nothing that the model writes is taken for a count or an error", "[S3]") {
  const std::string usage = R"("usage":{"input_tokens":50,"output_tokens":20})";
  const std::string forged =
      R"("content":[{"text":"\"}],\"usage\":{\"input_tokens\":1},\\"},)"
      R"({"input":{"usage":{"input_tokens":1,"output_tokens":1},"error":{"code":401}}}])";
  CHECK(counted(anthropic, "{" + usage + "," + forged + "}") == "50 20 0 0");
  CHECK(counted(anthropic, "{" + forged + "," + usage + "}") == "50 20 0 0");
}

TEST_CASE("an error in a reply is read as the status that it amounts to", "[S3]") {
  CHECK(counted(anthropic, events({R"({"error":{"type":"overloaded_error","message":"busy"}})"})) ==
        "777 0 0 0 estimated, 500 busy");
  CHECK(counted(openai_responses,
                events({R"({"type":"error","code":"rate_limit_exceeded","message":"wait"})"})) ==
        "777 0 0 0 estimated, 429 wait");
  CHECK(counted(gemini,
                R"({"error":{"code":400,"message":"bad","status":"INVALID_ARGUMENT",)"
                R"("details":[{"reason":"API_KEY_INVALID"}]}})") == "777 0 0 0 estimated, 401 bad");
}

TEST_CASE("the key is masked wherever a reply is cut, and other secrets in errors", "[S1]") {
  const std::string key = "sk-0123456789abcdef";
  Secrets secrets;
  secrets.add(key);
  secrets.add("team-name");
  const auto in_error = GENERATE(false, true);
  const auto reply = "data: team-name\n\ndata: " + key + "!";
  for (std::size_t size = 1; size < 17; ++size) {
    provider::ReplyMask mask{secrets, key};
    std::string passed;
    for (std::size_t at = 0; at < reply.size(); at += size)
      passed += mask.pass(reply.substr(at, size), in_error);
    CHECK(passed == (in_error ? "data: ***\n\n" : "data: team-name\n\n"));
    CHECK(mask.rest() == "data: ***!");
  }
}

} // namespace roomhost::test
