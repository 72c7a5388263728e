#include <roomhost/actors/mcp_server/subscription.hpp>

#include <roomhost/messages/json/edit.hpp>
#include <roomhost/messages/mcp/revisions.hpp>

#include <fmt/core.h>

namespace roomhost {
namespace {

/// Over HTTP each has a connection, and the node limits those.
constexpr std::size_t most_subscriptions_on_a_stream = 64;
constexpr std::string_view subscription_id_key = "io.modelcontextprotocol/subscriptionId";

constexpr std::array<std::pair<std::string_view, Notice::Kind>, 3> list_filters{{
    {"toolsListChanged", Notice::Kind::tools_changed},
    {"promptsListChanged", Notice::Kind::prompts_changed},
    {"resourcesListChanged", Notice::Kind::resources_changed},
}};

/// Whether it says something about one resource, and nothing about the room.
bool concerns_one_resource(const Error& error) {
  return !error.upstream.empty() || error.code == Errc::not_found ||
         error.code == Errc::invalid_request || error.code == Errc::server_failed;
}

/// Belongs to its request.
class ListenSubscription : public std::enable_shared_from_this<ListenSubscription> {
public:
  ListenSubscription(RoomRequests& requests, const RoomRequestPtr& request, Json filter)
      : requests_{requests}, request_{request}, filter_{std::move(filter)},
        uris_{filter_["resourceSubscriptions"].elements()} {}
  ~ListenSubscription() {
    subscribing_.cancel();
    listening_.cancel();
  }
  ListenSubscription(const ListenSubscription&) = delete;
  ListenSubscription& operator=(const ListenSubscription&) = delete;

  void start() {
    listening_ = requests_.host().listen(
        {requests_.room(), context_->client, while_open(&ListenSubscription::pass_on)},
        while_open(&ListenSubscription::end));
    subscribe_next();
  }

private:
  template <class Value>
  std::function<void(Value)> while_open(void (ListenSubscription::*step)(const Value&)) {
    return [weak = weak_from_this(), step](const Value& value) {
      if (const auto self = weak.lock())
        (*self.*step)(value);
    };
  }

  /// One at a time, so that a long list takes only one of the room's calls.
  void subscribe_next() {
    if (next_uri_ == uris_.size())
      return acknowledge();
    subscribing_ =
        requests_.host().call(requests_.room(),
                              {.arguments = JsonObject{}.add("uri", uris_[next_uri_]).json(),
                               .method = Method::subscribe,
                               .context = context_},
                              while_open(&ListenSubscription::subscribed));
  }

  void subscribed(const Result<ToolResult>& done) {
    if (done)
      honoured_uris_.add(uris_[next_uri_]);
    else if (!concerns_one_resource(done.error()))
      return end(done.error());
    ++next_uri_;
    subscribe_next();
  }

  void acknowledge() {
    JsonObject honoured;
    for (const auto& [key, kind] : list_filters)
      if (filter_[key].is_true()) {
        honoured.add(key, true);
        kinds_.insert(kind);
      }
    if (!honoured_uris_.empty()) {
      honoured.add("resourceSubscriptions", honoured_uris_);
      kinds_.insert(Notice::Kind::resource_updated);
    }
    send("notifications/subscriptions/acknowledged",
         JsonObject{}.add("notifications", honoured).json(), Urgency::essential);
  }

  void pass_on(const Notice& notice) {
    if (kinds_.contains(notice.kind))
      send(name_of(notice.kind), notice.params, mcp_answer::urgency_of(notice.kind));
  }

  void send(std::string_view method, JsonView params, Urgency urgency) {
    const auto request = request_.lock();
    auto meta = without(params["_meta"], subscription_id_key);
    meta.add(subscription_id_key, JsonView{request->asked.id});
    const auto tagged = without(params, "_meta").add("_meta", meta).json();
    request->channel->send(mcp_answer::notification(method, tagged), urgency);
  }

  void end(const Result<void>& why) {
    const auto request = request_.lock();
    const JsonView id{request->asked.id};
    requests_.finish(
        request, why ? mcp_answer::modern_result(id, {}, JsonObject{}.add(subscription_id_key, id))
                     : mcp_answer::outcome(request->asked, why.error()));
  }

  RoomRequests& requests_;
  std::weak_ptr<RoomRequest> request_;
  Json filter_;
  std::vector<JsonView> uris_;
  std::size_t next_uri_ = 0;
  JsonArray honoured_uris_;
  /// Empty until the acknowledgement, which comes before all else.
  std::set<Notice::Kind> kinds_;
  std::shared_ptr<const CallContext> context_ =
      std::make_shared<CallContext>(CallContext{.client = new_client_id()});
  Operation listening_;
  Operation subscribing_;
};

Result<void> check_filter(JsonView filter, const Limits& limits) {
  const auto listed = filter["resourceSubscriptions"];
  const auto uris = listed.elements();
  if (!filter.is_object())
    return Error{Errc::invalid_request, "notifications must be an object"};
  if ((!listed.missing() && !listed.is_array()) ||
      !std::all_of(uris.begin(), uris.end(), [](JsonView uri) { return uri.is_string(); }))
    return Error{Errc::invalid_request, "resourceSubscriptions must be an array of strings"};
  if (uris.size() > limits.subscriptions)
    return over_limit(Errc::limit_exceeded, "the filter has too many resources", limits,
                      &Limits::subscriptions);
  return {};
}

} // namespace

void open_subscription(RoomRequests& requests, const Limits& limits, const ClientMessage& message,
                       const ClientChannelPtr& channel) {
  using mcp_answer::Code;
  const auto filter = message.params["notifications"];
  if (const auto valid = check_filter(filter, limits); !valid)
    return channel->reply(mcp_answer::refusal(message.id, Code::invalid_params, valid.error()));
  if (!channel->streams())
    return channel->reply(mcp_answer::malformed(message.id, Code::invalid_request,
                                                "this needs Accept: text/event-stream"));
  if (const auto open = requests.count(RoomRequest::Kind::subscription);
      !channel->is_http() && open >= most_subscriptions_on_a_stream)
    return channel->reply(mcp_answer::refusal(
        message.id, Code::internal_error,
        Error{Errc::at_capacity, fmt::format("{} subscriptions are already open", open), true}));
  const auto request = requests.admit(RoomRequest::Kind::subscription, message, channel,
                                      served::modern_revision, Method::subscribe);
  const auto subscription =
      std::make_shared<ListenSubscription>(requests, request, message.json.share(filter));
  request->work = subscription;
  subscription->start();
}

} // namespace roomhost
