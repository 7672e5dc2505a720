#pragma once

namespace monro::detail {

template <class T, class...>
struct deferred {
  using type = T;
};

/// T, as a type that depends on these template parameters. Code that uses it is compiled where the
/// template is used, and costs nothing to include. That matters for Eigen's expressions.
template <class T, class... Parameters>
using deferred_t = typename deferred<T, Parameters...>::type;

}  // namespace monro::detail
