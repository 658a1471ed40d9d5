// The notation of table.hpp: one entry may name several states and inputs.
#pragma once

#include <boost/mp11/algorithm.hpp>
#include <boost/mp11/list.hpp>
#include <cstdint>
#include <string_view>

#include "cm/table_listing.hpp"

namespace iwarp::cm {

struct Context;

// A set of states or of inputs, usable as a template argument.
template <typename Enum>
struct Set {
  std::uint32_t bits = 0;

  constexpr Set() = default;
  constexpr Set(Enum member) : bits{1U << static_cast<unsigned>(member)} {}

  constexpr bool contains(Enum member) const { return (bits & Set{member}.bits) != 0; }
  constexpr Set operator+(Set other) const { return from_bits(bits | other.bits); }
  constexpr Set operator-(Set other) const { return from_bits(bits & ~other.bits); }

  static constexpr Set from_bits(std::uint32_t bits) {
    Set set;
    set.bits = bits;
    return set;
  }
};
using States = Set<State>;
using Inputs = Set<Input>;
static_assert(kStateCount < 32 && kInputCount < 32);

template <typename Enum, typename... More>
constexpr Set<Enum> any_of(Enum first, More... more) {
  return (Set<Enum>{first} + ... + more);
}

inline constexpr States kAnyState = States::from_bits((1U << kStateCount) - 1);

// As a target: stay in the state, and keep its deadline.
inline constexpr auto kStay = static_cast<State>(kStateCount);

using Action = void (*)(Context&);
using Guard = bool (*)(const Context&);

inline void nothing(Context& /*node*/) {}
inline bool always(const Context& /*node*/) { return true; }

// The unqualified name of a function, taken from the compiler's name for this instantiation.
template <auto function>
constexpr std::string_view name_of() {
  constexpr std::string_view kSignature = __PRETTY_FUNCTION__;
  constexpr std::size_t kEnd = kSignature.find_first_of(";]", kSignature.find("function = "));
  constexpr std::size_t kBegin = kSignature.find_last_of(": &", kEnd) + 1;
  constexpr std::string_view kName = kSignature.substr(kBegin, kEnd - kBegin);
  return kName == "nothing" || kName == "always" ? std::string_view{} : kName;
}

// One state and one input.
template <State from, Input input, State to, Action action, Guard guard>
struct Row {
  static constexpr Action kAction = action;
  static constexpr Guard kGuard = guard;
  static constexpr RowInfo kInfo{from, input, to == kStay ? from : to, name_of<guard>(),
                                 name_of<action>()};
};

template <std::uint32_t bits>
struct HasBit {
  template <typename Index>
  using fn = boost::mp11::mp_bool<((bits >> Index::value) & 1U) != 0>;
};

template <std::uint32_t bits>
using Members = boost::mp11::mp_copy_if_q<boost::mp11::mp_iota_c<32>, HasBit<bits>>;

template <State to, Action action, Guard guard>
struct MakeRow {
  template <typename From, typename In>
  using fn = Row<static_cast<State>(From::value), static_cast<Input>(In::value), to, action, guard>;
};

// A list of rows: one for each of the states with each of the inputs.
template <States from, Inputs inputs, State to, Action action = nothing, Guard guard = always>
using On =
    boost::mp11::mp_product_q<MakeRow<to, action, guard>, Members<from.bits>, Members<inputs.bits>>;

// A decision to do nothing, for inputs that no row takes.
struct NoRow {
  Disposition disposition;
  States states;
  Inputs inputs;
};

constexpr NoRow ignore(States states, Inputs inputs) {
  return {Disposition::ignored, states, inputs};
}
constexpr NoRow refuse(States states, Inputs inputs) {
  return {Disposition::refused, states, inputs};
}

}  // namespace iwarp::cm
