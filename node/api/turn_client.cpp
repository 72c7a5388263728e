#include <roomhost/node/api/turn_client.hpp>

#include <roomhost/messages/to_json.hpp>
#include <roomhost/node/api/event_stream.hpp>

#include <fmt/core.h>

namespace roomhost::serve {
namespace {

/// A client that is further behind than this gets only questions and the end.
constexpr std::size_t most_unread_bytes = 1 * mib;

class WaitingClient : public TurnFollower {
public:
  explicit WaitingClient(const Request& request) : http_{request.http}, room_{request.room} {}

  void accepted(TurnId turn) override {
    http_->add_header("Location", fmt::format("/v1/rooms/{}/turns/{}", room_.value, turn.value));
  }
  void event(const Event&) override {}
  void ended(Generation, const Json& outcome) override {
    http_->respond_json(200, std::string{outcome.text()});
  }
  bool gone() const override { return http_->over(); }

protected:
  httpd::ExchangePtr http_;
  RoomId room_;
};

class AsyncClient final : public WaitingClient {
public:
  using WaitingClient::WaitingClient;

  void accepted(TurnId turn) override {
    WaitingClient::accepted(turn);
    http_->add_header("Preference-Applied", "respond-async");
    http_->respond_json(202, JsonObject{}.add("turn", turn).take());
  }
};

class StreamingClient final : public WaitingClient {
public:
  using WaitingClient::WaitingClient;

  void accepted(TurnId turn) override {
    turn_ = turn;
    WaitingClient::accepted(turn);
    http_->open_stream();
  }

  void event(const Event& event) override {
    if (gone())
      return;
    if (http_->backlog() > most_unread_bytes && !std::holds_alternative<Question>(event.body)) {
      ++missed_;
      return;
    }
    tell_missed(event.generation);
    http_->write({event_frame(event)});
  }

  /// The outcome may be all that the store has of the turn, so the event is made from it.
  void ended(Generation generation, const Json& outcome) override {
    tell_missed(generation);
    const auto blank = to_json(own_event(room_, generation, {}, event::TurnEnded{})).json();
    JsonObject last;
    for (const auto* key : {"type", "room", "generation", "time"})
      last.add(key, blank[key]);
    for (const auto& member : outcome.members())
      last.add(member);
    http_->write({event_frame(blank["type"].string(), last.take())});
    http_->end_stream();
  }

private:
  void tell_missed(Generation generation) {
    if (const auto count = std::exchange(missed_, 0); count > 0)
      http_->write({event_frame(own_event(room_, generation, turn_, event::Missed{count}))});
  }

  TurnId turn_;
  std::uint64_t missed_ = 0;
};

} // namespace

std::shared_ptr<TurnFollower> turn_client_for(const Request& request) {
  if (request.mentions("Prefer", "respond-async"))
    return std::make_shared<AsyncClient>(request);
  if (request.mentions("Accept", "text/event-stream"))
    return std::make_shared<StreamingClient>(request);
  return std::make_shared<WaitingClient>(request);
}

} // namespace roomhost::serve
