#include <roomhost/transport/http/link_chooser.hpp>

#include <roomhost/transport/http/dialer.hpp>
#include <roomhost/transport/http/sse_link.hpp>
#include <roomhost/transport/http/streamable_link.hpp>

namespace roomhost {
namespace {

/// A server of Streamable HTTP may open a stream too, and never name an endpoint.
constexpr Millis longest_sse_trial{5000};

} // namespace

LinkChooser::LinkChooser(std::shared_ptr<Dialer> dialer, HttpServer server, ChannelOptions options,
                         ChannelSink sink)
    : dialer_{std::move(dialer)}, server_{std::move(server)}, options_{std::move(options)},
      sink_{std::move(sink)}, trial_deadline_{dialer_->loop()} {}

void LinkChooser::open(std::shared_ptr<Authorizer> authorizer) {
  authorizer_ = std::move(authorizer);
  if (server_.transport == HttpTransport::sse) {
    link_ = std::make_shared<SseLink>(dialer_, server_, options_, sink_);
  } else {
    auto link = std::make_shared<StreamableLink>(dialer_, server_, options_, sink_);
    if (server_.transport == HttpTransport::unstated)
      link->on_no_endpoint = [weak = weak_from_this()](RequestFailed refused) {
        if (const auto self = weak.lock())
          self->try_sse(std::move(refused));
      };
    link_ = std::move(link);
  }
  link_->open(authorizer_);
}

void LinkChooser::send(Outgoing message) {
  if (message.role == Outgoing::Role::opens_session)
    opening_ = {message.text, message.request, message.role};
  link_->send(std::move(message));
}

void LinkChooser::withdraw(RequestId request, std::string notice) {
  if (request == refused_.request)
    discard(std::exchange(trial_, nullptr));
  link_->withdraw(request, std::move(notice));
}

void LinkChooser::close(Millis timeout, Handler<void> done) {
  discard(std::exchange(trial_, nullptr));
  sink_ = [](const std::vector<Incoming>&) {};
  link_->close(timeout, std::move(done));
}

void LinkChooser::try_sse(RequestFailed refused) {
  discard(trial_);
  refused_ = std::move(refused);
  auto link = std::make_shared<SseLink>(dialer_, server_, options_,
                                        [weak = weak_from_this()](std::vector<Incoming> batch) {
                                          if (const auto self = weak.lock())
                                            self->take_from_sse(std::move(batch));
                                        });
  link->on_endpoint = [weak = weak_from_this()] {
    if (const auto self = weak.lock(); self && self->trial_)
      self->adopt_trial();
  };
  trial_ = link;
  trial_deadline_.set(longest_sse_trial, [this] {
    give_up_trial({ChannelEnded::Cause::other, "named no endpoint"});
  });
  link->open(authorizer_);
}

void LinkChooser::take_from_sse(std::vector<Incoming> batch) {
  // A link that was discarded delivers nothing, so this one has been adopted.
  if (!trial_)
    return sink_(std::move(batch));
  if (const auto* ended = std::get_if<ChannelEnded>(&batch.back()))
    give_up_trial(*ended);
  else
    trial_->resume();
}

void LinkChooser::adopt_trial() {
  discard(std::exchange(link_, std::exchange(trial_, nullptr)));
  link_->send(opening_);
}

void LinkChooser::give_up_trial(const ChannelEnded& why) {
  discard(std::exchange(trial_, nullptr));
  // Only the event stream may ask for credentials.
  if (why.cause != ChannelEnded::Cause::other)
    return link_->end(why);
  refused_.detail += "; asked for HTTP+SSE, it " + why.detail;
  refused_.retryable = why.retryable;
  link_->fail(refused_);
}

void LinkChooser::discard(const std::shared_ptr<McpLink>& link) {
  trial_deadline_.cancel();
  if (link)
    link->abandon();
}

} // namespace roomhost
