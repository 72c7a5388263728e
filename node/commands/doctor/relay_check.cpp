#include <roomhost/node/commands/doctor/relay_check.hpp>

#include <roomhost/messages/json/writer.hpp>
#include <roomhost/messages/url.hpp>
#include <roomhost/transport/system_world.hpp>

#include <boost/asio/ip/tcp.hpp>
#include <boost/asio/read_until.hpp>
#include <boost/asio/write.hpp>
#include <fmt/core.h>

#include <charconv>

namespace roomhost::doctor {
namespace {

constexpr Millis relay_timeout{15'000};
constexpr const char* provider_advice = "check agent.provider's url and api, and agent.model";

struct FreeRequest {
  std::string path;
  std::string body;
};

/// It counts tokens or, where the format cannot, has no message and so is refused.
FreeRequest free_request(ProviderApi api, const std::string& model) {
  const auto with_model = [&](std::string_view rest) {
    auto body = JsonObject{}.add("model", model).take();
    return body.insert(body.size() - 1, rest);
  };
  switch (api) {
  case ProviderApi::anthropic:
    return {"/v1/messages/count_tokens",
            with_model(R"(,"messages":[{"role":"user","content":"a"}])")};
  case ProviderApi::openai_responses:
    return {"/responses/input_tokens", with_model(R"(,"input":"a")")};
  case ProviderApi::gemini:
    return {fmt::format("/v1beta/models/{}:countTokens", model),
            R"({"contents":[{"parts":[{"text":"a"}]}]})"};
  case ProviderApi::openai_chat:
    break;
  }
  return {"/chat/completions", with_model(R"(,"messages":[],"max_tokens":0)")};
}

/// Asks as an agent would, and yields the answer's status. Zero if none came.
unsigned ask_relay(boost::asio::io_context& loop, const ModelAccess& access,
                   const FreeRequest& request) {
  using boost::asio::ip::tcp;
  const auto url = *parse_url(access.url);
  const auto text = fmt::format(
      "POST {}{} HTTP/1.1\r\nHost: 127.0.0.1:{}\r\nAuthorization: Bearer {}\r\n"
      "anthropic-version: 2023-06-01\r\nContent-Length: {}\r\n\r\n{}",
      url.path(), request.path, url.port_number(), access.key, request.body.size(), request.body);
  tcp::socket socket{loop};
  boost::system::error_code failure;
  socket.connect({boost::asio::ip::address_v4::loopback(), url.port_number()}, failure);
  boost::asio::write(socket, boost::asio::buffer(text), failure);

  std::string answer;
  bool ended = false;
  boost::asio::async_read_until(socket, boost::asio::dynamic_buffer(answer), '\n',
                                [&](auto, std::size_t) { ended = true; });
  const auto deadline = std::chrono::steady_clock::now() + relay_timeout;
  while (!ended)
    if (loop.run_one_until(deadline) == 0) {
      socket.close();
      loop.run_one();
    }
  unsigned status = 0;
  if (const auto space = answer.find(' '); space != std::string::npos)
    std::from_chars(&answer[space + 1], answer.data() + answer.size(), status);
  return status;
}

/// What the relay reported of the request.
struct RelayReports {
  bool arrived = false;
  std::optional<Error> refusal;
  model_request::Ended ended;
};

Finding judge_relay(const ProviderSpec& provider, const RelayReports& reports, unsigned status) {
  using Trouble = model_request::Ended::Trouble;
  if (!reports.arrived)
    return {Verdict::failed, "relay",
            reports.refusal ? reports.refusal->detail : "it took no request", provider_advice};
  if (provider.url.empty())
    return {Verdict::ok, "relay",
            "works, and the agent gets no key (the provider was not asked if it is good)"};
  if (reports.ended.trouble == Trouble::key_refused)
    return {Verdict::failed, "relay", "the provider " + reports.ended.detail,
            "put a valid key in agent.provider.key"};
  if (status == 200 || (status == 400 && provider.api == ProviderApi::openai_chat))
    return {Verdict::ok, "relay", "reaches the provider, and the agent gets no key"};
  const auto what = reports.ended.trouble != Trouble::none ? reports.ended.detail
                    : status == 0
                        ? "did not answer in time"
                        : fmt::format("answered HTTP {} to a request that costs nothing", status);
  return {Verdict::warning, "relay", "the provider " + what, provider_advice};
}

} // namespace

Finding check_relay(const AgentSpec& agent, const Environment& environment) {
  boost::asio::io_context loop;
  const auto world = make_system_world(loop, {environment});
  const auto& provider = *agent.provider;
  RelayReports reports;
  std::shared_ptr<ModelRelay> relay;
  const auto opened = world->relay_model(
      {provider, agent.model, false, RoomId{"doctor"}}, [&](model_request::Report report) {
        if (const auto* arrived = std::get_if<model_request::Arrived>(&report)) {
          reports.arrived = true;
          if (provider.url.empty())
            relay->stop(arrived->id, Error{Errc::cancelled});
          else
            relay->pass(arrived->id);
        } else if (const auto* refused = std::get_if<model_request::Refused>(&report)) {
          reports.refusal = refused->error;
        } else if (const auto* ended = std::get_if<model_request::Ended>(&report)) {
          reports.ended = *ended;
        }
      });
  if (!opened)
    return {Verdict::failed, "relay", opened.error().detail};
  relay = *opened;
  const auto status = ask_relay(loop, relay->access(), free_request(provider.api, agent.model));
  bool closed = false;
  relay->close(relay_timeout, [&](const Result<void>&) { closed = true; });
  while (!closed && loop.run_one() > 0) {
  }
  return judge_relay(provider, reports, status);
}

} // namespace roomhost::doctor
