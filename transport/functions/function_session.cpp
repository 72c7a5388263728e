#include <roomhost/transport/functions/function_session.hpp>

#include <roomhost/messages/json/writer.hpp>
#include <roomhost/transport/message_buffer.hpp>

#include <algorithm>
#include <atomic>
#include <mutex>

namespace roomhost {
namespace {

enum class FunctionFault { no_such_method = -32601, no_such_tool = -32602, failed = -32603 };

constexpr std::string_view function_greeting =
    R"({"protocolVersion":"2025-11-25","capabilities":{"tools":{}},)"
    R"("serverInfo":{"name":"functions","version":"1"}})";

/// `check_servers` has seen that each schema is JSON.
Json function_listing(const FunctionTools& server) {
  JsonArray tools;
  for (const auto& tool : server.tools)
    tools.add(JsonObject{}
                  .add("name", tool.name)
                  .add("description", tool.description)
                  .add("inputSchema", *Json::parse(tool.input_schema)));
  return JsonObject{}.add("tools", tools).json();
}

} // namespace

/// The requests that still want an answer. Any thread may use it, also long after the session.
class FunctionSession::OpenRequests {
public:
  OpenRequests(ChannelOptions options, std::function<void(Incoming)> reply)
      : options_{std::move(options)}, reply_{std::move(reply)} {}

  std::stop_token add(RequestId id) {
    const std::lock_guard lock{mutex_};
    return requests_[id].get_token();
  }

  void answer(RequestId id, std::string_view key, JsonView body) {
    // It meets the limits of size and depth where any other server's message does.
    MessageBuffer buffer{options_};
    buffer.append(JsonObject{}.add("jsonrpc", "2.0").add("id", id).add(key, body).take());
    auto message = buffer.finish().value_or(Unreadable{Unreadable::Cause::malformed, id});
    // Held throughout, so that what `reply_` refers to cannot go meanwhile.
    const std::lock_guard lock{mutex_};
    if (requests_.erase(id) > 0)
      reply_(std::move(message));
  }

  void cancel(RequestId id) {
    std::unique_lock lock{mutex_};
    const auto request = requests_.extract(id);
    lock.unlock(); // A stop callback may answer.
    if (request)
      request.mapped().request_stop();
  }

  void end() {
    std::unique_lock lock{mutex_};
    auto requests = std::exchange(requests_, {});
    const auto spent = std::exchange(reply_, nullptr);
    lock.unlock();
    for (auto& [id, stop] : requests)
      stop.request_stop();
  }

private:
  const ChannelOptions options_;
  std::mutex mutex_;
  std::function<void(Incoming)> reply_;
  std::map<RequestId, std::stop_source> requests_;
};

/// Only the first answer counts, and there always is one.
class FunctionSession::Answer {
public:
  Answer(std::shared_ptr<OpenRequests> open, RequestId id) : open_{std::move(open)}, id_{id} {}
  Answer(const Answer&) = delete;
  Answer& operator=(const Answer&) = delete;
  ~Answer() { fail(FunctionFault::failed, "the function dropped its handler without an answer"); }

  void give(JsonView result) {
    if (!given_.test_and_set())
      open_->answer(id_, "result", result.present() ? result : JsonView{"null"});
  }

  void fail(FunctionFault fault, std::string_view why) {
    if (!given_.test_and_set())
      open_->answer(id_, "error",
                    JsonObject{}.add("code", static_cast<int>(fault)).add("message", why).json());
  }

private:
  std::shared_ptr<OpenRequests> open_;
  RequestId id_;
  std::atomic_flag given_;
};

FunctionSession::FunctionSession(FunctionServer server, FunctionCall origin, ChannelOptions options,
                                 std::function<void(Incoming)> reply)
    : server_{std::move(server)}, origin_{std::move(origin)}, open_{std::make_shared<OpenRequests>(
                                                                  std::move(options),
                                                                  std::move(reply))} {}

void FunctionSession::take(Outgoing request) {
  if (!request.request || !open_)
    return;
  const auto message = Json::trusted(std::move(request.text));
  const auto method = message["method"];
  auto stop = open_->add(request.request);
  const auto answer = std::make_shared<Answer>(open_, request.request);
  if (method.equals("tools/call")) {
    const auto params = message["params"];
    call(params, message.share(params["arguments"]), std::move(stop), answer);
  } else if (method.equals("initialize")) {
    answer->give(JsonView{function_greeting});
  } else if (method.equals("tools/list")) {
    answer->give(function_listing(*server_));
  } else {
    answer->fail(FunctionFault::no_such_method, "Method not found");
  }
}

void FunctionSession::call(JsonView params, Json arguments, std::stop_token stop,
                           const std::shared_ptr<Answer>& answer) const {
  const auto& tools = server_->tools;
  const auto name = params["name"].string();
  const auto tool = std::find_if(tools.begin(), tools.end(),
                                 [&](const FunctionTool& each) { return each.name == name; });
  if (tool == tools.end())
    return answer->fail(FunctionFault::no_such_tool, "Unknown tool");
  auto call = origin_;
  call.arguments = std::move(arguments);
  try {
    tool->run(std::move(call), std::move(stop), [answer](const Result<Json>& result) {
      if (result)
        answer->give(*result);
      else
        answer->fail(FunctionFault::failed, result.error().detail);
    });
  } catch (...) {
    // Its text is not repeated: nobody has checked it for credentials.
    answer->fail(FunctionFault::failed, "the function threw an exception");
  }
}

void FunctionSession::cancel(RequestId request) {
  if (open_)
    open_->cancel(request);
}

void FunctionSession::end() {
  if (const auto open = std::exchange(open_, nullptr))
    open->end();
}

} // namespace roomhost
