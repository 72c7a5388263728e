#pragma once

#include <roomhost/actors/facade/event_reader.hpp>
#include <roomhost/actors/facade/host.hpp>

#include <boost/asio/associated_cancellation_slot.hpp>
#include <boost/asio/async_result.hpp>
#include <boost/asio/dispatch.hpp>
#include <boost/asio/executor_work_guard.hpp>
#include <boost/asio/system_executor.hpp>

// The members that take an Asio completion token. Code that passes only plain callbacks does not
// need this header, nor Asio's.

namespace roomhost {
namespace detail {

/// Runs Asio's completion handler on its own executor, which has work until then.
template <class T, class Completion>
Handler<T> handler_for(Completion completion) {
  auto work = boost::asio::make_work_guard(boost::asio::get_associated_executor(completion));
  return [waiting = std::make_shared<std::pair<Completion, decltype(work)>>(
              std::move(completion), std::move(work))](Result<T> result) {
    boost::asio::dispatch(waiting->second.get_executor(), [completion = std::move(waiting->first),
                                                           result = std::move(result)]() mutable {
      std::move(completion)(std::move(result));
    });
    waiting->second.reset();
  };
}

/// Hands out the operation that the completion's cancellation slot cancels. The slot is not cleared
/// afterwards: a late signal does nothing, and so may come from another thread than the completion.
template <class Completion>
std::shared_ptr<Operation> cancelled_through(const Completion& completion) {
  using boost::asio::cancellation_type;
  auto operation = std::make_shared<Operation>();
  if (auto slot = boost::asio::get_associated_cancellation_slot(completion); slot.is_connected())
    slot.assign([operation](cancellation_type type) {
      // Total cancellation would promise that nothing has happened.
      if ((type & (cancellation_type::terminal | cancellation_type::partial)) !=
          cancellation_type::none)
        operation->cancel();
    });
  return operation;
}

/// Picks, of a name's overloads, the one that takes a `Handler`.
template <class T, class Object, class... Arguments>
struct HandlerMember {
  using type = Operation (Object::*)(Arguments..., Handler<T>);
};

template <class T, class Token, class Object, class... Arguments>
auto initiate(Token&& token, Object* object,
              typename HandlerMember<T, Object, Arguments...>::type member,
              Arguments... arguments) {
  const auto begin = [object, member](auto completion, Arguments... given) {
    const auto operation = cancelled_through(completion);
    *operation = (object->*member)(std::move(given)..., handler_for<T>(std::move(completion)));
  };
  return boost::asio::async_initiate<Token, void(Result<T>)>(begin, token, std::move(arguments)...);
}

} // namespace detail

auto Host::remove(RoomId room, TokenFor<void> auto&& token) {
  return detail::initiate<void>(std::forward<decltype(token)>(token), this, &Host::remove,
                                std::move(room));
}

auto Host::status(RoomId room, TokenFor<RoomStatus> auto&& token) {
  return detail::initiate<RoomStatus>(std::forward<decltype(token)>(token), this, &Host::status,
                                      std::move(room));
}

auto Host::start_queue(TokenFor<StartQueueStatus> auto&& token) {
  return detail::initiate<StartQueueStatus>(std::forward<decltype(token)>(token), this,
                                            &Host::start_queue);
}

auto Host::start(RoomId room, TokenFor<void> auto&& token) {
  return detail::initiate<void>(std::forward<decltype(token)>(token), this, &Host::start,
                                std::move(room));
}

auto Host::retire(RoomId room, RetireMode mode, TokenFor<void> auto&& token) {
  return detail::initiate<void>(std::forward<decltype(token)>(token), this, &Host::retire,
                                std::move(room), mode);
}

auto Host::shutdown(Millis drain, TokenFor<void> auto&& token) {
  return detail::initiate<void>(std::forward<decltype(token)>(token), this, &Host::shutdown, drain);
}

auto Host::tools(RoomId room, TokenFor<ToolList> auto&& token) {
  return detail::initiate<ToolList>(std::forward<decltype(token)>(token), this, &Host::tools,
                                    std::move(room));
}

auto Host::call(RoomId room, CallRequest request, TokenFor<ToolResult> auto&& token) {
  return detail::initiate<ToolResult>(std::forward<decltype(token)>(token), this, &Host::call,
                                      std::move(room), std::move(request));
}

auto Host::open_authorization_url(RoomId room, std::string url, TokenFor<void> auto&& token) {
  return detail::initiate<void>(std::forward<decltype(token)>(token), this,
                                &Host::open_authorization_url, std::move(room), std::move(url));
}

auto Host::turn(RoomId room, TurnRequest request, TokenFor<TurnOutcome> auto&& token) {
  return detail::initiate<TurnOutcome>(std::forward<decltype(token)>(token), this, &Host::turn,
                                       std::move(room), std::move(request));
}

auto Host::cancel_turn(RoomId room, TurnId turn, TokenFor<void> auto&& token) {
  return detail::initiate<void>(std::forward<decltype(token)>(token), this, &Host::cancel_turn,
                                std::move(room), turn);
}

auto Host::answer(RoomId room, QuestionId question, Answer answer, TokenFor<void> auto&& token) {
  return detail::initiate<void>(std::forward<decltype(token)>(token), this, &Host::answer,
                                std::move(room), question, std::move(answer));
}

auto Host::answer(RoomId room, QuestionId question, Answer answer, std::string reason,
                  TokenFor<void> auto&& token) {
  return detail::initiate<void>(std::forward<decltype(token)>(token), this, &Host::answer,
                                std::move(room), question, std::move(answer), std::move(reason));
}

auto Host::questions(RoomId room, TokenFor<std::vector<OpenQuestion>> auto&& token) {
  return detail::initiate<std::vector<OpenQuestion>>(std::forward<decltype(token)>(token), this,
                                                     &Host::questions, std::move(room));
}

auto Host::usage(RoomId room, TokenFor<Usage> auto&& token) {
  return detail::initiate<Usage>(std::forward<decltype(token)>(token), this, &Host::usage,
                                 std::move(room));
}

auto Host::steer(RoomId room, TurnId turn, std::string text, TokenFor<void> auto&& token) {
  return detail::initiate<void>(std::forward<decltype(token)>(token), this, &Host::steer,
                                std::move(room), turn, std::move(text));
}

auto Host::follow(FollowRequest request, TokenFor<void> auto&& token) {
  return detail::initiate<void>(std::forward<decltype(token)>(token), this, &Host::follow,
                                std::move(request));
}

auto Host::suspend(RoomId room, TokenFor<void> auto&& token) {
  return detail::initiate<void>(std::forward<decltype(token)>(token), this, &Host::suspend,
                                std::move(room));
}

auto Host::recover(RoomId room, TokenFor<void> auto&& token) {
  return detail::initiate<void>(std::forward<decltype(token)>(token), this, &Host::recover,
                                std::move(room));
}

auto Host::messages(RoomId room, TokenFor<Json> auto&& token) {
  return detail::initiate<Json>(std::forward<decltype(token)>(token), this, &Host::messages,
                                std::move(room));
}

auto Host::reset(RoomId room, TokenFor<void> auto&& token) {
  return detail::initiate<void>(std::forward<decltype(token)>(token), this, &Host::reset,
                                std::move(room));
}

auto Host::hold_workspace(RoomId room, TokenFor<WorkspaceHold> auto&& token) {
  return detail::initiate<WorkspaceHold>(std::forward<decltype(token)>(token), this,
                                         &Host::hold_workspace, std::move(room));
}

auto Host::diff(RoomId room, DiffRequest request, TokenFor<Diff> auto&& token) {
  return detail::initiate<Diff>(std::forward<decltype(token)>(token), this, &Host::diff,
                                std::move(room), request);
}

auto Host::rewind(RoomId room, RewindRequest request, TokenFor<Rewound> auto&& token) {
  return detail::initiate<Rewound>(std::forward<decltype(token)>(token), this, &Host::rewind,
                                   std::move(room), std::move(request));
}

auto Host::fork(RoomId room, ForkRequest request, TokenFor<Forked> auto&& token) {
  return detail::initiate<Forked>(std::forward<decltype(token)>(token), this, &Host::fork,
                                  std::move(room), std::move(request));
}

auto Host::watch(WatchRequest request, TokenFor<void> auto&& token) {
  return detail::initiate<void>(std::forward<decltype(token)>(token), this, &Host::watch,
                                std::move(request));
}

auto EventReader::next(TokenFor<Event> auto&& token) {
  return detail::initiate<Event>(std::forward<decltype(token)>(token), this, &EventReader::next);
}

} // namespace roomhost
