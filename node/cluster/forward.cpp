#include <roomhost/node/cluster/forward.hpp>

#include <roomhost/messages/text.hpp>
#include <roomhost/node/api/ignored.hpp>

#include <fmt/core.h>

namespace roomhost::cluster {
namespace {

/// Those that concern one connection, or that each node sees to by itself.
constexpr auto local_headers = std::to_array<std::string_view>(
    {"cache-control", "connection", "content-length", "date", "expect", "host", "keep-alive",
     "origin", "te", "transfer-encoding", "upgrade", "x-accel-buffering",
     "x-content-type-options"});

bool passes_on(std::string_view lower_case_name) {
  return !lower_case_name.starts_with(own_header_prefix) &&
         !std::binary_search(local_headers.begin(), local_headers.end(), lower_case_name);
}

HttpRequest request_for(const LeasedExchange& exchange, const Forwarding& forwarding) {
  // This node leaves out the body of an answer to HEAD, and states its length.
  HttpRequest request{.method = std::string{exchange.only_reads() ? "GET" : exchange.method()},
                      .body = exchange.body()};
  request.url.target = exchange.target();
  for (const auto& header : exchange.headers())
    if (auto name = to_lower(header.first); passes_on(name))
      request.headers.emplace(std::move(name), header.second);
  carry_trace(exchange, request);
  if (forwarding.admin) {
    request.headers.erase("authorization");
    request.headers[admin_header] = "1";
  }
  if (forwarding.placed)
    request.headers[placed_header] = "1";
  return request;
}

/// The other node asks for it only once it is known to have the room, so a request that it turns
/// away can still go elsewhere.
HttpUpload upload_from(const std::shared_ptr<LeasedExchange>& exchange) {
  const bool chunked = !exchange->header("Transfer-Encoding").empty();
  return {chunked ? std::nullopt
                  : std::optional{whole_number(exchange->header("Content-Length")).value_or(0)},
          [weak = std::weak_ptr{exchange}](const Handler<std::string>& done) {
            if (const auto from = weak.lock())
              from->read_piece(done);
          }};
}

void copy_headers(const HttpResponseHead& head, LeasedExchange& exchange) {
  for (const auto& header : head.headers)
    if (passes_on(header.first) && header.first != "content-type")
      exchange.add_header(header.first, header.second);
  if (const auto ignored = head.header(to_lower(serve::ignored_header)); !ignored.empty())
    exchange.add_header(serve::ignored_header, ignored);
}

/// A turn outlives its stream. Only the end of its node's lease shows that it has failed.
void await_verdict(Context& context, LeasedExchange& exchange) {
  const auto deadline = std::make_shared<Alarm>(context.loop);
  deadline->set(context.owner_timeout, [&exchange] {
    exchange.fail({Errc::unavailable, "the link to the room's node broke, but the turn goes on"});
  });
  exchange.hold(deadline);
}

} // namespace

void carry_trace(const httpd::Exchange& from, HttpRequest& request) {
  const auto& trace = from.span().context_to_send();
  if (!trace)
    return;
  request.headers["traceparent"] = trace.traceparent();
  request.headers.erase("tracestate");
  if (trace.state)
    request.headers["tracestate"] = *trace.state;
}

void forward(Context& context, const std::shared_ptr<LeasedExchange>& exchange,
             const etcd::Member& member, Forwarding forwarding, Fetch& fetch) {
  auto request = request_for(*exchange, forwarding);
  if (forwarding.uploads)
    request.upload = upload_from(exchange);
  const auto broke_off = [&fetch, to = exchange.get(), url = member.url,
                          untouched = forwarding.untouched](std::string_view how) {
    Error cause{Errc::unavailable, fmt::format("the room's node, {}, {}", url, how), true};
    const bool arrived = std::exchange(fetch, {}).may_have_arrived();
    to->awaited = {};
    if (!arrived)
      return untouched(std::move(cause));
    cause.retryable = to->only_reads();
    cause.detail += cause.retryable ? "" : "; the request may have run";
    to->fail(cause);
  };
  exchange->awaited = member.lease;
  exchange->on_member_gone = [broke_off] { broke_off("lost its lease"); };

  FetchSink sink;
  sink.wants_stream = [exchange, downloads = forwarding.downloads](const HttpResponseHead& head) {
    if (downloads && head.ok()) {
      copy_headers(head, *exchange);
      exchange->open_download(head.status, head.header("content-type"),
                              whole_number(head.header("content-length")));
      return true;
    }
    if (head.status != 200 || head.media_type() != "text/event-stream")
      return false;
    copy_headers(head, *exchange);
    exchange->open_stream();
    return true;
  };
  sink.on_piece = [exchange, &fetch, downloads = forwarding.downloads,
                   frames = WholeFrames{}](std::string_view piece) mutable {
    exchange->attempt([&] {
      if (auto whole = downloads ? std::string{piece} : frames.add(piece); !whole.empty())
        exchange->write({std::move(whole)}, fetch.pause());
    });
  };
  sink.done = [&context, exchange, broke_off,
               untouched = std::move(forwarding.untouched)](Result<HttpAnswer> answer) {
    if (!answer && exchange->streams_a_turn())
      return await_verdict(context, *exchange);
    if (!answer)
      return broke_off(answer.error().detail);
    exchange->awaited = {};
    if (exchange->streaming())
      return exchange->end_stream();
    if (answer->head.status == misdirected)
      return untouched(std::nullopt);
    copy_headers(answer->head, *exchange);
    exchange->respond(answer->head.status, answer->head.header("content-type"),
                      {std::move(answer->body)});
  };
  fetch = context.peers.ask(member, std::move(request), std::move(sink));
}

} // namespace roomhost::cluster
