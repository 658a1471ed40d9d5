#include "cm/machine.hpp"

#include <boost/mp11/mpl.hpp>
#include <boost/msm/back/state_machine.hpp>
#include <boost/msm/front/functor_row.hpp>
#include <boost/msm/front/state_machine_def.hpp>

#include "cm/table.hpp"

namespace iwarp::cm {
namespace {

namespace mp11 = boost::mp11;
namespace front = boost::msm::front;

template <typename Type>
concept Complete = requires { sizeof(Type); };
static_assert(!Complete<Context>, "with context.hpp in here, each change to it recompiles MSM");

template <typename... Row>
constexpr std::array<RowInfo, sizeof...(Row)> describe(mp11::mp_list<Row...> /*rows*/) {
  return {Row::kInfo...};
}
constexpr auto kRows = describe(table::Rows{});

constexpr bool some_row_is_unreachable() {
  std::array<Inputs, kStateCount> settled{};
  for (const RowInfo& row : kRows) {
    Inputs& inputs = settled[static_cast<std::size_t>(row.from)];
    if (inputs.contains(row.input)) return true;
    if (row.guard.empty()) inputs = inputs + row.input;
  }
  return false;
}
static_assert(!some_row_is_unreachable(), "a row follows an unguarded one for the same input");

template <Input input>
struct Event {};

template <State value>
struct In : front::state<> {
  template <typename AnyEvent, typename Fsm>
  void on_entry(const AnyEvent& /*event*/, Fsm& fsm) {
    on_state_entered(*fsm.context, value);
  }
};

// The MSM row for one row of the table. Its functors carry only the index, which keeps type names
// short and the build fast.
template <typename Index>
struct Translate {
  using Source = mp11::mp_at<table::Rows, Index>;
  static constexpr RowInfo kInfo = Source::kInfo;

  struct Act {
    template <typename AnyEvent, typename Fsm, typename From, typename To>
    void operator()(const AnyEvent& /*event*/, Fsm& fsm, From& /*from*/, To& /*to*/) const {
      on_row_taken(*fsm.context, Index::value);
      Source::kAction(*fsm.context);
    }
  };
  struct Ask {
    template <typename AnyEvent, typename Fsm, typename From, typename To>
    bool operator()(const AnyEvent& /*event*/, Fsm& fsm, From& /*from*/, To& /*to*/) const {
      return Source::kGuard(*fsm.context);
    }
  };

  using Target = mp11::mp_if_c<kInfo.from == kInfo.to, front::none, In<kInfo.to>>;
  using type = front::Row<In<kInfo.from>, Event<kInfo.input>, Target, Act, Ask>;
};

template <typename Index>
using Translated = typename Translate<Index>::type;

struct Definition : front::state_machine_def<Definition> {
  // Actions only record what is to be done, so nothing re-enters and nothing needs a queue.
  using no_message_queue = int;
  using no_exception_thrown = int;

  using initial_state = In<State::unknown>;
  // MSM tries the last matching row first.
  using transition_table =
      mp11::mp_reverse<mp11::mp_transform<Translated, mp11::mp_iota_c<kRows.size()>>>;

  template <typename AnyEvent, typename Fsm>
  void no_transition(const AnyEvent& /*event*/, Fsm& /*fsm*/, int /*state*/) {}

  Context* context = nullptr;
};

using Backend = boost::msm::back::state_machine<Definition>;

// MSM numbers the states in its own order.
constexpr auto kStateOfId = []<std::size_t... value>(std::index_sequence<value...>) {
  std::array<State, kStateCount> states{};
  ((states[boost::msm::back::get_state_id<Backend::stt, In<static_cast<State>(value)>>::value] =
        static_cast<State>(value)),
   ...);
  return states;
}(std::make_index_sequence<kStateCount>{});

}  // namespace

struct Machine::Msm {
  Backend backend;
};

Machine::Machine(Context& context) : msm_{std::make_unique<Msm>()} {
  msm_->backend.context = &context;
  msm_->backend.start();
}

Machine::~Machine() = default;

State Machine::state() const { return kStateOfId[msm_->backend.current_state()[0]]; }

void Machine::process(Input input) {
  mp11::mp_with_index<kInputCount>(static_cast<std::size_t>(input), [this](auto index) {
    msm_->backend.process_event(Event<static_cast<Input>(index.value)>{});
  });
}

std::span<const RowInfo> table_rows() { return kRows; }

std::optional<Disposition> disposition_without_row(State state, Input input) {
  for (const NoRow& entry : table::kWithoutRow) {
    if (entry.states.contains(state) && entry.inputs.contains(input)) return entry.disposition;
  }
  return std::nullopt;
}

}  // namespace iwarp::cm
