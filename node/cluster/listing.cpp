#include <roomhost/node/cluster/listing.hpp>

#include <roomhost/node/cluster/forward.hpp>

#include <fmt/core.h>

namespace roomhost::cluster {
namespace {

constexpr Millis owner_answer_timeout{2000};

/// Asks the owners, and answers for the other rooms from what etcd has.
class Listing : public std::enable_shared_from_this<Listing> {
public:
  Listing(Context& context, serve::Request request, serve::RoomPage page)
      : context_{context}, request_{std::move(request)}, page_{std::move(page)} {}

  void begin() {
    std::set<etcd::LeaseId> asked{context_.self().lease};
    for (const auto& room : page_.ids)
      if (const auto* owner = context_.cluster_view.owner(room);
          owner && asked.insert(owner->lease).second)
        ask(*owner);
    if (awaited_ == 0)
      finish();
  }

private:
  void ask(const etcd::Member& owner) {
    HttpRequest request;
    request.url.target = fmt::format("/v1/rooms?first={}&last={}&paged=1", page_.ids.front().value,
                                     page_.ids.back().value);
    request.headers[admin_header] = "1";
    carry_trace(*request_.http, request);
    const auto answered = [this, lease = owner.lease](Result<HttpAnswer> answer) {
      const auto self = shared_from_this();
      const auto body = answer && answer->head.ok() ? Json::parse(std::move(answer->body)) : Json{};
      if (body && body->present())
        take(*body);
      else
        silent_.insert(lease);
      if (--awaited_ == 0)
        finish();
    };
    ++awaited_;
    fetches_.push_back(context_.peers.ask(owner, std::move(request), {answered}));
    fetches_.back().limit(owner_answer_timeout);
  }

  /// Where an owner has cut its answer, the page ends too.
  void take(const Json& answer) {
    for (const auto& room : answer["rooms"].elements())
      page_.known.emplace(RoomId{room["id"].string()}, answer.share(room));
    const RoomId last{answer["next"].string()};
    if (last.valid() && std::erase_if(page_.ids, [&](const RoomId& id) { return id > last; }) > 0)
      page_.next = last;
  }

  void finish() {
    for (const auto& room : page_.ids)
      if (const auto* owner = context_.cluster_view.owner(room);
          owner && silent_.contains(owner->lease))
        page_.unknown.emplace(
            room,
            Error{Errc::unavailable,
                  fmt::format("the room's node, {}, does not answer, so its state is not known",
                              owner->url),
                  true});
    serve::send_room_page(request_, std::move(page_));
  }

  Context& context_;
  serve::Request request_;
  serve::RoomPage page_;
  std::vector<Fetch> fetches_;
  std::size_t awaited_ = 0;
  std::set<etcd::LeaseId> silent_;
};

} // namespace

void list_all_rooms(Context& context, serve::Request request) {
  context.cluster_view.mirror().catch_up([&context, request](const Result<void>& current) {
    if (!current)
      return request.http->refuse(current.error());
    serve::with_room_page(request, [&context, request](serve::RoomPage page) {
      const auto listing = std::make_shared<Listing>(context, request, std::move(page));
      request.http->hold(listing);
      listing->begin();
    });
  });
}

void list_own_rooms(Context& context, serve::Request request) {
  serve::RoomPage page{
      context.ownership.at_work_between({request.query["first"]}, {request.query["last"]})};
  // A node of an earlier release does not look for `next`.
  if (!request.query.contains("paged"))
    page.bytes = PageLimit::unlimited;
  serve::send_room_page(request, std::move(page));
}

} // namespace roomhost::cluster
