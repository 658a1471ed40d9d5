#include "tools/explain/evidence/named.hpp"

#include "trace/format.hpp"

namespace iwarp::tools {
namespace {

std::string_view spelling_of(cm::State state) { return trace::parse_cm_state(state); }
std::string_view spelling_of(cm::Input input) { return trace::parse_cm_input(input); }
std::string_view spelling_of(Outcome outcome) { return to_string(outcome); }
std::string_view spelling_of(ibv_qp_state state) { return trace::parse_qp_state(state); }
std::string_view spelling_of(ibv_wc_status status) { return trace::parse_wc_status(status); }

// Each has all values from 0 to this.
constexpr auto last_of(cm::State /*any*/) { return cm::State::closed; }
constexpr auto last_of(cm::Input /*any*/) { return cm::Input::timeout; }
constexpr auto last_of(Outcome /*any*/) { return Outcome::local_error; }
constexpr auto last_of(ibv_qp_state /*any*/) { return IBV_QPS_UNKNOWN; }
constexpr auto last_of(ibv_wc_status /*any*/) { return IBV_WC_TM_RNDV_INCOMPLETE; }

}  // namespace

template <typename Enum>
Named<Enum>::Named(std::string_view name) {
  for (int number = 0; number <= static_cast<int>(last_of(Enum{})); ++number) {
    if (spelling_of(static_cast<Enum>(number)) != name) continue;
    value_ = static_cast<Enum>(number);
    return;
  }
  foreign_name_ = name;
}

template <typename Enum>
std::string_view Named<Enum>::name() const {
  return value_ ? spelling_of(*value_) : foreign_name_;
}

template class Named<cm::State>;
template class Named<cm::Input>;
template class Named<Outcome>;
template class Named<ibv_qp_state>;
template class Named<ibv_wc_status>;

}  // namespace iwarp::tools
