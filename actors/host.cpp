#include <roomhost/actors/host.hpp>

#include <roomhost/actors/facade/gateway.hpp>
#include <roomhost/actors/host/host_actor.hpp>
#include <roomhost/actors/runtime/asio_scheduler.hpp>
#include <roomhost/actors/runtime/spawn.hpp>
#include <roomhost/messages/spec_check.hpp>
#include <roomhost/transport/system_world.hpp>

#include <boost/asio/executor_work_guard.hpp>
#include <boost/asio/io_context.hpp>
#include <boost/asio/post.hpp>

#include <atomic>

namespace roomhost {
namespace {

Surroundings surroundings_of(HostOptions& options) {
  return {options.environment ? std::move(*options.environment) : current_environment(),
          options.state_dir.empty() ? "" : std::filesystem::absolute(options.state_dir),
          options.guard.empty() ? default_guard() : std::filesystem::absolute(options.guard),
          std::move(options.admit_workspace)};
}

} // namespace

class Host::Impl {
public:
  Impl(boost::asio::io_context& loop, HostOptions options)
      : loop_{loop}, config_{loop}, system_{config_}, has_state_{!options.state_dir.empty()} {
    system_.await_actors_before_shutdown(false);
    host_ = spawn_host(system_, {make_system_world(loop, surroundings_of(options), options.ledger),
                                 options.max_live_generations});
    gateway_ = spawn_actor<Gateway>(system_, {host_, [&loop](std::function<void()> handler) {
                                                boost::asio::post(loop, std::move(handler));
                                              }});
  }

  Impl(const Impl&) = delete;
  Impl& operator=(const Impl&) = delete;

  ~Impl() {
    bool closed = false;
    shutdown(Millis{0}, [&](const Result<void>&) { closed = true; });
    run_until([&] { return closed; });
    caf::anon_send_exit(host_, caf::exit_reason::user_shutdown);
    caf::anon_send_exit(gateway_, caf::exit_reason::user_shutdown);
    run_until([&] { return system_.registry().running() == 0; });
    // The last handlers are on the loop by now.
    bool flushed = false;
    boost::asio::post(loop_, [&] { flushed = true; });
    run_until([&] { return flushed; });
  }

  /// Has the gateway do `begin(gateway, ticket)`.
  template <class Begin>
  Operation begin(Begin begin) {
    const Ticket ticket{++tickets_};
    caf::anon_send(gateway_,
                   msg::Errand{[begin = std::move(begin), ticket](Gateway& gateway) mutable {
                     begin(gateway, ticket);
                   }});
    return Operation{[to = gateway_.address(), ticket] {
      if (const auto gateway = caf::actor_cast<caf::actor>(to))
        caf::anon_send(gateway, msg::Errand{[ticket](Gateway& self) { self.cancel(ticket); }});
    }};
  }

  template <Request M>
  Operation request(M message, Handler<typename M::Reply> done) {
    return begin([message = std::move(message), done = std::move(done)](Gateway& gateway,
                                                                        Ticket ticket) mutable {
      message.ticket = ticket;
      auto room = message.room;
      gateway.request(std::move(room), ticket, std::move(message), std::move(done));
    });
  }

  Operation shutdown(Millis drain, Handler<void> done) {
    return begin([drain, done = std::move(done)](Gateway& gateway, Ticket ticket) {
      gateway.request({}, ticket, msg::Shutdown{drain}, done);
    });
  }

  bool has_state() const { return has_state_; }

private:
  struct LoopConfig : caf::actor_system_config {
    explicit LoopConfig(boost::asio::io_context& loop) { use_asio_scheduler(*this, loop); }
  };

  void run_until(const std::function<bool()>& done) {
    const auto work = boost::asio::make_work_guard(loop_);
    while (!done()) {
      loop_.restart();
      loop_.run_one();
    }
  }

  boost::asio::io_context& loop_;
  LoopConfig config_;
  caf::actor_system system_;
  bool has_state_;
  msg::HostService host_;
  Gateway::Handle gateway_;
  std::atomic<std::uint64_t> tickets_{0};
};

Host::Host(boost::asio::io_context& loop, HostOptions options)
    : impl_{std::make_unique<Impl>(loop, std::move(options))} {}

Host::~Host() = default;

Result<void> Host::put(RoomId room, RoomSpec spec, Generation last, SpecChange change) {
  if (auto checked = check_spec(room, spec); !checked)
    return checked;
  if (spec.settings->agent && !impl_->has_state())
    return Error{Errc::invalid_config, "a room with an agent needs a host with a state folder"};
  impl_->begin([put = msg::Put{std::move(room), std::move(spec), last, change}](
                   Gateway& gateway, Ticket) mutable { gateway.put(std::move(put)); });
  return {};
}

Operation Host::remove(RoomId room, Handler<void> done) {
  return impl_->request(msg::Remove{std::move(room)}, std::move(done));
}

void Host::forget(RoomId room) {
  impl_->begin([room = std::move(room)](Gateway& gateway, Ticket) { gateway.forget(room); });
}

Operation Host::status(RoomId room, Handler<RoomStatus> done) {
  return impl_->request(msg::Inspect{std::move(room)}, std::move(done));
}

Operation Host::start(RoomId room, Handler<void> done) {
  return impl_->request(msg::Start{std::move(room)}, std::move(done));
}

Operation Host::retire(RoomId room, RetireMode mode, Handler<void> done) {
  return impl_->request(msg::Retire{std::move(room), {}, mode}, std::move(done));
}

Operation Host::shutdown(Millis drain, Handler<void> done) {
  return impl_->shutdown(drain, std::move(done));
}

Operation Host::tools(RoomId room, Handler<ToolList> done) {
  return impl_->request(msg::ListTools{std::move(room)}, std::move(done));
}

Operation Host::call(RoomId room, CallRequest request, Handler<ToolResult> done) {
  return impl_->begin([room = std::move(room), request = std::move(request),
                       done = std::move(done)](Gateway& gateway, Ticket ticket) mutable {
    gateway.call(std::move(room), ticket, std::move(request), std::move(done));
  });
}

Operation Host::open_authorization_url(RoomId room, std::string url, Handler<void> done) {
  return impl_->request(msg::OpenAuthorizationUrl{std::move(room), {}, std::move(url)},
                        std::move(done));
}

Operation Host::turn(RoomId room, TurnRequest request, Handler<TurnOutcome> done) {
  return impl_->begin([room = std::move(room), request = std::move(request),
                       done = std::move(done)](Gateway& gateway, Ticket ticket) mutable {
    gateway.turn(std::move(room), ticket, std::move(request), std::move(done));
  });
}

Operation Host::cancel_turn(RoomId room, TurnId turn, Handler<void> done) {
  return impl_->request(msg::CancelTurn{std::move(room), {}, turn}, std::move(done));
}

Operation Host::answer(RoomId room, QuestionId question, Answer answer, Handler<void> done) {
  return impl_->request(msg::AnswerQuestion{std::move(room), {}, question, std::move(answer)},
                        std::move(done));
}

Operation Host::messages(RoomId room, Handler<Json> done) {
  return impl_->request(msg::ReadConversation{std::move(room)}, std::move(done));
}

Operation Host::reset(RoomId room, Handler<void> done) {
  return impl_->request(msg::Retire{std::move(room), {}, RetireMode::now, true}, std::move(done));
}

Operation Host::watch(WatchRequest request, Handler<void> done) {
  return impl_->begin([request = std::move(request),
                       done = std::move(done)](Gateway& gateway, Ticket ticket) mutable {
    gateway.watch(ticket, std::move(request), std::move(done));
  });
}

Operation Host::listen(ListenRequest request, Handler<void> done) {
  return impl_->begin([request = std::move(request),
                       done = std::move(done)](Gateway& gateway, Ticket ticket) mutable {
    gateway.listen(ticket, std::move(request), std::move(done));
  });
}

} // namespace roomhost
