#pragma once

#include <roomhost/messages/error.hpp>

#include <type_traits>

// Tells a plain callback from any other completion token, without Asio's headers.

namespace roomhost {
namespace detail {

/// As a `Handler` it would compile, and lose its executor or its cancellation slot.
template <class Token>
concept Associated = requires {
  typename Token::target_type;
}
|| requires {
  typename Token::executor_type;
}
|| requires {
  typename Token::cancellation_slot_type;
};

/// `use_future` and `deferred` can be called too, but they return something.
template <class Token, class T>
concept PlainCallback = std::is_null_pointer_v<Token> ||
    (!Associated<Token> && std::is_copy_constructible_v<Token> &&
     std::is_void_v<std::invoke_result_t<Token&, Result<T>>>);

} // namespace detail

/// An Asio completion token for the signature `void(Result<T>)`, other than a plain callback.
template <class Token, class T>
concept TokenFor = !detail::PlainCallback<std::decay_t<Token>, T>;

} // namespace roomhost
