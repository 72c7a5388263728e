#pragma once

#include <roomhost/messages/agent/driver.hpp>
#include <roomhost/messages/error.hpp>

#include <caf/all.hpp>

// How the protocol is spelt in CAF 0.17. A message is a struct in `roomhost::msg`. One that has a
// `Reply` type is a request, and is answered with a `Result` of that type.

namespace roomhost {

// Never defined: argument-dependent lookup finds them for each type of their namespace.
namespace msg {
template <class T>
void is_message(const T*);
}
namespace step {
template <class T>
void is_message(const T*);
}
template <class T>
void is_message(const Result<T>*);

template <class T>
concept Message = requires(const T* message) {
  is_message(message);
};

template <class T>
concept Request = requires {
  typename T::Reply;
};

template <class M>
struct SignatureOf {
  using type = caf::reacts_to<M>;
};

template <Request M>
struct SignatureOf<M> {
  using type = typename caf::replies_to<M>::template with<Result<typename M::Reply>>;
};

/// The handle of an actor that takes these messages.
template <class... Messages>
using Accepts = caf::typed_actor<typename SignatureOf<Messages>::type...>;

/// The handle of an actor that takes all that these do.
template <class First, class... Rest>
using AcceptsAll = typename First::template extend_with<Rest...>;

template <class Handle, class M>
concept Accepting =
    caf::detail::tl_contains<typename Handle::signatures, typename SignatureOf<M>::type>::value;

} // namespace roomhost

/// Messages never leave the process, so they need no serialization, and CAF cannot print the
/// secrets in them.
template <roomhost::Message M>
struct caf::allowed_unsafe_message_type<M> : std::true_type {};
