// An enumerator that was read from a trace by its name. A name from another release equals none of
// ours, and is shown as it was written.
#pragma once

#include <infiniband/verbs.h>

#include <optional>
#include <string>
#include <string_view>

#include "cm/states.hpp"
#include "iwarp/outcome.hpp"

namespace iwarp::tools {

template <typename Enum>
class Named {
 public:
  Named() = default;  // what the input does not show
  Named(Enum value) : value_{value} {}
  explicit Named(std::string_view name);

  std::string_view name() const;
  explicit operator bool() const { return value_ || !foreign_name_.empty(); }

  bool operator==(const Named&) const = default;
  bool operator==(Enum value) const { return value_ == value; }

 private:
  std::optional<Enum> value_;
  std::string foreign_name_;
};

extern template class Named<cm::State>;
extern template class Named<cm::Input>;
extern template class Named<Outcome>;
extern template class Named<ibv_qp_state>;
extern template class Named<ibv_wc_status>;

}  // namespace iwarp::tools
