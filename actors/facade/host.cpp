#include <roomhost/actors/facade/host.hpp>

#include <roomhost/actors/facade/engine.hpp>
#include <roomhost/actors/facade/facade_actor.hpp>
#include <roomhost/actors/runtime/spawn.hpp>

#include <atomic>

namespace roomhost {

class Host::Impl {
public:
  explicit Impl(std::unique_ptr<HostEngine> engine)
      : engine_{std::move(engine)}, facade_{spawn_actor<FacadeActor>(
                                        engine_->host()->home_system(),
                                        {engine_->host(), engine_->callbacks(),
                                         [this] { facade_ended_ = true; }})} {}

  /// The handlers that it runs may still call the host.
  void close() {
    bool closed = false;
    shutdown(Millis{0}, [&](const Result<void>&) { closed = true; });
    engine_->run_until([&] { return closed; });
    gone_ = true;
    caf::anon_send_exit(facade_, caf::exit_reason::user_shutdown);
    engine_->run_until([&] { return facade_ended_; });
    engine_->finish();
  }

  /// Has the facade do `begin(facade, ticket, done)`.
  template <class T, class Begin>
  Operation begin(Handler<T>&& done, Begin&& begin) {
    if (gone_) {
      if (done)
        engine_->callbacks()->post([done = std::move(done)] { done(host_gone()); });
      return {};
    }
    const Ticket ticket{++tickets_};
    send([begin = std::forward<Begin>(begin), ticket, done = std::move(done)](
             FacadeActor& facade) mutable { begin(facade, ticket, std::move(done)); });
    return Operation{[to = facade_.address(), ticket] {
      if (const auto facade = caf::actor_cast<caf::actor>(to))
        caf::anon_send(facade,
                       msg::FacadeTask{[ticket](FacadeActor& self) { self.cancel(ticket); }});
    }};
  }

  template <Request M>
  Operation request(M message, Handler<typename M::Reply> done) {
    return begin(std::move(done), [message = std::move(message)](FacadeActor& facade, Ticket ticket,
                                                                 auto done) mutable {
      message.ticket = ticket;
      auto room = message.room;
      facade.request(std::move(room), ticket, std::move(message), std::move(done));
    });
  }

  Operation shutdown(Millis drain, Handler<void> done) {
    engine_->shutdown_notice()();
    return begin(std::move(done), [drain](FacadeActor& facade, Ticket ticket, auto done) {
      facade.request({}, ticket, msg::Shutdown{drain}, std::move(done));
    });
  }

  void send(std::function<void(FacadeActor&)> task) {
    caf::anon_send(facade_, msg::FacadeTask{std::move(task)});
  }

  const HostEngine& engine() const { return *engine_; }

private:
  std::unique_ptr<HostEngine> engine_;
  bool facade_ended_ = false;
  FacadeActor::Handle facade_;
  std::atomic<bool> gone_{false};
  std::atomic<std::uint64_t> tickets_{0};
};

Host::Host(HostOptions options) : Host{make_engine(std::move(options), nullptr, nullptr)} {}

Host::Host(boost::asio::io_context& loop, HostOptions options)
    : Host{make_engine(std::move(options), &loop, nullptr)} {}

Host::Host(std::unique_ptr<HostEngine> engine) : impl_{std::make_unique<Impl>(std::move(engine))} {}

Host::~Host() {
  impl_->close();
}

const std::shared_ptr<CallbackExecutor>& Host::callbacks() const {
  return impl_->engine().callbacks();
}

Result<void> Host::put(RoomId room, const std::filesystem::path& workspace, RoomSettings settings) {
  return put(std::move(room), spec_in(workspace, std::move(settings)));
}

Result<void> Host::put(RoomId room, RoomSpec spec, Generation last, SpecChange change) {
  if (auto open = impl_->engine().takes_rooms(); !open)
    return open;
  return restore(std::move(room), std::move(spec), last, std::nullopt, change);
}

Result<void> Host::restore(RoomId room, RoomSpec spec, Generation last,
                           std::optional<Error> last_error, SpecChange change) {
  if (auto checked = impl_->engine().check(room, spec); !checked)
    return checked;
  impl_->send(
      [put = msg::Put{std::move(room), std::move(spec), last, change, std::move(last_error)}](
          FacadeActor& facade) mutable { facade.put(std::move(put)); });
  return {};
}

void Host::restore_unusable(RoomId room, Error spec_error, Generation last,
                            std::optional<Error> last_error) {
  impl_->send([put = msg::Put{.room = std::move(room),
                              .last = last,
                              .last_error = std::move(last_error),
                              .spec_error = std::move(spec_error)}](FacadeActor& facade) mutable {
    facade.put(std::move(put));
  });
}

Operation Host::remove(RoomId room, Handler<void> done) {
  return impl_->request(msg::Remove{std::move(room)}, std::move(done));
}

void Host::forget(RoomId room) {
  impl_->send([room = std::move(room)](FacadeActor& facade) { facade.forget(room); });
}

Operation Host::status(RoomId room, Handler<RoomStatus> done) {
  return impl_->request(msg::Inspect{std::move(room)}, std::move(done));
}

Operation Host::start_queue(Handler<StartQueueStatus> done) {
  return impl_->begin(std::move(done), [](FacadeActor& facade, Ticket ticket, auto done) {
    facade.request({}, ticket, msg::InspectStartQueue{}, std::move(done));
  });
}

Operation Host::start(RoomId room, Handler<void> done) {
  return start(std::move(room), TraceContext{}, std::move(done));
}

Operation Host::start(RoomId room, TraceContext trace, Handler<void> done) {
  return impl_->request(msg::Start{std::move(room), {}, std::move(trace)}, std::move(done));
}

Operation Host::retire(RoomId room, RetireMode mode, Handler<void> done) {
  return impl_->request(msg::Retire{std::move(room), {}, mode}, std::move(done));
}

Operation Host::shutdown(Millis drain, Handler<void> done) {
  return impl_->shutdown(drain, std::move(done));
}

Operation Host::tools(RoomId room, Handler<ToolList> done) {
  return tools(std::move(room), TraceContext{}, std::move(done));
}

Operation Host::tools(RoomId room, TraceContext trace, Handler<ToolList> done) {
  return impl_->request(msg::ListTools{std::move(room), {}, std::move(trace)}, std::move(done));
}

Operation Host::call(RoomId room, CallRequest request, Handler<ToolResult> done) {
  return impl_->begin(std::move(done), [room = std::move(room), request = std::move(request)](
                                           FacadeActor& facade, Ticket ticket, auto done) mutable {
    facade.call(std::move(room), ticket, std::move(request), std::move(done));
  });
}

Operation Host::open_authorization_url(RoomId room, std::string url, Handler<void> done) {
  return impl_->request(msg::OpenAuthorizationUrl{std::move(room), {}, std::move(url)},
                        std::move(done));
}

Operation Host::turn(RoomId room, TurnRequest request, Handler<TurnOutcome> done) {
  return impl_->begin(std::move(done), [room = std::move(room), request = std::move(request)](
                                           FacadeActor& facade, Ticket ticket, auto done) mutable {
    facade.turn(std::move(room), ticket, std::move(request), std::move(done));
  });
}

Operation Host::cancel_turn(RoomId room, TurnId turn, Handler<void> done) {
  return impl_->request(msg::CancelTurn{std::move(room), {}, turn}, std::move(done));
}

Operation Host::answer(RoomId room, QuestionId question, Answer answer, Handler<void> done) {
  return this->answer(std::move(room), question, std::move(answer), std::string{}, std::move(done));
}

Operation Host::answer(RoomId room, QuestionId question, Answer answer, std::string reason,
                       Handler<void> done) {
  return impl_->request(
      msg::AnswerQuestion{std::move(room), {}, question, std::move(answer), std::move(reason)},
      std::move(done));
}

Operation Host::questions(RoomId room, Handler<std::vector<OpenQuestion>> done) {
  return impl_->request(msg::ListQuestions{std::move(room)}, std::move(done));
}

Operation Host::usage(RoomId room, Handler<Usage> done) {
  return impl_->request(msg::ReadUsage{std::move(room)}, std::move(done));
}

Operation Host::steer(RoomId room, TurnId turn, std::string text, Handler<void> done) {
  return impl_->request(msg::Steer{std::move(room), {}, turn, std::move(text)}, std::move(done));
}

Operation Host::follow(FollowRequest request, Handler<void> done) {
  return impl_->begin(std::move(done), [request = std::move(request)](
                                           FacadeActor& facade, Ticket ticket, auto done) mutable {
    facade.follow(ticket, std::move(request), std::move(done));
  });
}

Operation Host::suspend(RoomId room, Handler<void> done) {
  return impl_->request(msg::Retire{.room = std::move(room), .suspends = true}, std::move(done));
}

Operation Host::recover(RoomId room, Handler<void> done) {
  return impl_->request(msg::Recover{std::move(room)}, std::move(done));
}

Operation Host::messages(RoomId room, Handler<Json> done) {
  return messages(std::move(room), TraceContext{}, std::move(done));
}

Operation Host::messages(RoomId room, TraceContext trace, Handler<Json> done) {
  return impl_->request(msg::ReadConversation{std::move(room), {}, std::move(trace)},
                        std::move(done));
}

Operation Host::reset(RoomId room, Handler<void> done) {
  return impl_->request(msg::Retire{std::move(room), {}, RetireMode::now, true}, std::move(done));
}

Operation Host::hold_workspace(RoomId room, Handler<WorkspaceHold> done) {
  return impl_->request(msg::HoldWorkspace{std::move(room)}, std::move(done));
}

Operation Host::diff(RoomId room, DiffRequest request, Handler<Diff> done) {
  return impl_->request(msg::ReadDiff{std::move(room), {}, request}, std::move(done));
}

Operation Host::rewind(RoomId room, RewindRequest request, Handler<Rewound> done) {
  return impl_->request(msg::Rewind{std::move(room), {}, std::move(request)}, std::move(done));
}

Operation Host::fork(RoomId room, ForkRequest request, Handler<Forked> done) {
  request.workspace = spec_in(request.workspace, {}).workspace;
  return impl_->request(msg::Fork{std::move(room), {}, std::move(request)}, std::move(done));
}

Operation Host::watch(WatchRequest request, Handler<void> done) {
  return impl_->begin(std::move(done), [request = std::move(request)](
                                           FacadeActor& facade, Ticket ticket, auto done) mutable {
    facade.watch(ticket, std::move(request), std::move(done));
  });
}

Operation Host::listen(ListenRequest request, Handler<void> done) {
  return impl_->begin(std::move(done), [request = std::move(request)](
                                           FacadeActor& facade, Ticket ticket, auto done) mutable {
    facade.listen(ticket, std::move(request), std::move(done));
  });
}

} // namespace roomhost
