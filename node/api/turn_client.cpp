#include <roomhost/node/api/turn_client.hpp>

#include <roomhost/messages/to_json.hpp>
#include <roomhost/node/api/event_stream.hpp>

#include <fmt/core.h>

namespace roomhost::serve {
namespace {

/// A client that is further behind than this gets only questions and the end.
constexpr std::size_t most_unread_bytes = 1 * mib;

class WaitingClient {
public:
  explicit WaitingClient(const Request& request) : http_{request.http}, room_{request.room} {}
  virtual ~WaitingClient() = default;

  virtual void accepted(TurnId accepted) {
    turn = accepted;
    http_->add_header("Location", fmt::format("/v1/rooms/{}/turns/{}", room_.value, turn.value));
  }
  virtual void event(const Event&) {}
  /// The turn goes on, but not here.
  virtual void suspended(const Error& why) { http_->refuse(why); }
  virtual void ended(const Json& outcome) { http_->respond_json(200, std::string{outcome.text()}); }

  /// Zero until it is accepted.
  TurnId turn;
  Operation operation;

protected:
  httpd::ExchangePtr http_;
  RoomId room_;
};

class AsyncClient final : public WaitingClient {
public:
  using WaitingClient::WaitingClient;

  void accepted(TurnId accepted) override {
    WaitingClient::accepted(accepted);
    http_->add_header("Preference-Applied", "respond-async");
    http_->respond_json(202, JsonObject{}.add("turn", turn).take());
  }
};

class StreamingClient final : public WaitingClient {
public:
  using WaitingClient::WaitingClient;

  void accepted(TurnId accepted) override {
    WaitingClient::accepted(accepted);
    http_->open_stream();
  }

  void event(const Event& event) override {
    generation_ = event.generation;
    if (http_->over() || std::holds_alternative<event::TurnEnded>(event.body))
      return;
    if (http_->backlog() > most_unread_bytes && !std::holds_alternative<Question>(event.body)) {
      ++missed_;
      return;
    }
    tell_missed();
    http_->write({event_frame(event)});
  }

  void suspended(const Error& why) override {
    http_->write({event_frame(own_event(room_, generation_, turn, event::Warning{why}))});
    http_->end_stream();
  }

  /// The outcome may be all that the store has of the turn, so the event is made from it.
  void ended(const Json& outcome) override {
    tell_missed();
    const auto blank = to_json(own_event(room_, generation_, {}, event::TurnEnded{})).json();
    JsonObject last;
    for (const auto* key : {"type", "room", "generation", "time"})
      last.add(key, blank[key]);
    for (const auto* key : {"turn", "status", "text", "model", "usage", "error", "stored"})
      last.add_if_present(key, outcome[key]);
    http_->write({event_frame(blank["type"].string(), last.take())});
    http_->end_stream();
  }

private:
  void tell_missed() {
    if (const auto count = std::exchange(missed_, 0); count > 0)
      http_->write({event_frame(own_event(room_, generation_, turn, event::Missed{count}))});
  }

  Generation generation_;
  std::uint64_t missed_ = 0;
};

std::shared_ptr<WaitingClient> client_for(const Request& request) {
  if (request.mentions("Prefer", "respond-async"))
    return std::make_shared<AsyncClient>(request);
  if (request.mentions("Accept", "text/event-stream"))
    return std::make_shared<StreamingClient>(request);
  return std::make_shared<WaitingClient>(request);
}

} // namespace

void submit_turn(const Request& request, Prompt prompt, Json metadata) {
  const auto client = client_for(request);
  const auto on_events = [client](const std::vector<Event>& events, const auto& more) {
    for (const auto& event : events)
      client->event(event);
    more();
  };
  const auto on_accepted = [client, http = request.http](TurnId turn, bool joined) {
    client->accepted(turn);
    // Or a client that retries for hours would leave a waiter each time.
    if (joined && http->over())
      client->operation.cancel();
    else if (joined)
      http->on_gone([operation = client->operation] { operation.cancel(); });
  };
  const auto* settings = request.node.rooms.find(request.room)->settings();
  const bool resumes = settings && settings->agent && settings->agent->recovery == Recovery::resume;
  const auto on_end = [client, resumes, &node = request.node, room = request.room,
                       http = request.http](Result<TurnOutcome> outcome) {
    if (!outcome && (!client->turn || outcome.error().code == Errc::cancelled))
      return http->refuse(outcome.error());
    if (!outcome && resumes && outcome.error().code == Errc::unavailable)
      return client->suspended(outcome.error());
    if (!outcome) {
      outcome = failed_turn(client->turn, outcome.error());
      outcome->stored = false;
    }
    node.turns.confirm(room, *outcome, [client](const Json& json) { client->ended(json); });
  };
  client->operation = request.node.host.turn(request.room,
                                             {std::move(prompt),
                                              {},
                                              on_events,
                                              std::string{request.http->header("Idempotency-Key")},
                                              on_accepted,
                                              std::move(metadata),
                                              request.trace()},
                                             on_end);
}

} // namespace roomhost::serve
