#include "tools/explain/traces/graph.hpp"

#include <csetjmp>
#include <csignal>
#include <exception>
#include <tuple>
#include <utility>
#include <vector>

namespace iwarp::tools {
namespace {

using Graph = Owned<bt_graph, bt_graph_put_ref>;
using Plugin = Owned<const bt_plugin, bt_plugin_put_ref>;
using SinkClass = Owned<bt_component_class_sink, bt_component_class_sink_put_ref>;
using Value = Owned<bt_value, bt_value_put_ref>;

constexpr const char* kNoReason = "no reason given";

// The first cause is the deepest. What follows ": " in it is a dump of the library's variables.
std::optional<std::string> take_error() {
  const Owned<const bt_error, bt_error_release> error{bt_current_thread_take_error()};
  if (!error || bt_error_get_cause_count(error.get()) == 0) return std::nullopt;
  const std::string message =
      bt_error_cause_get_message(bt_error_borrow_cause_by_index(error.get(), 0));
  const std::size_t dump = message.rfind(": ", message.find('='));
  return message.substr(0, message.find('=') == std::string::npos ? message.size() : dump);
}

// Every status of the library has 0 for success.
void require(int status) {
  if (status != 0) throw BabeltraceError{take_error().value_or(kNoReason)};
}

// The library fails an assertion on some damage, or in release 2.1 follows a null pointer. That
// must not cost the rest of the input, so it is turned into an error. The jump passes over the
// library's frames alone, and the objects that it leaves half changed are never touched again,
// unless by Port::close().
thread_local sigjmp_buf* after_abort = nullptr;
bool has_aborted = false;

void leave_the_library(int signal, siginfo_t* details, void* /*context*/) {
  constexpr std::uintptr_t kFirstPage = 4096;
  const bool is_survivable =
      signal == SIGABRT || reinterpret_cast<std::uintptr_t>(details->si_addr) < kFirstPage;
  if (after_abort != nullptr && is_survivable) siglongjmp(*after_abort, 1);
  std::signal(signal, SIG_DFL);
  std::raise(signal);
}

template <typename Call>
int surviving_abort(const Call& call) {
  sigjmp_buf here;
  if (sigsetjmp(here, /*savemask=*/0) != 0) {
    after_abort = nullptr;
    has_aborted = true;
    bt_current_thread_clear_error();
    throw BabeltraceError{"libbabeltrace2 gave up on it"};
  }
  after_abort = &here;
  const int status = call();
  after_abort = nullptr;
  return status;
}

const bt_component_class_source* source_class(const char* name) {
  static const Plugin ctf = [] {
    bt_logging_set_global_level(BT_LOGGING_LEVEL_NONE);
    const bt_plugin* plugin = nullptr;
    if (bt_plugin_find("ctf", /*find_in_std_env_var=*/BT_TRUE, /*find_in_user_dir=*/BT_FALSE,
                       /*find_in_sys_dir=*/BT_TRUE, /*find_in_static=*/BT_TRUE,
                       /*fail_on_load_error=*/BT_FALSE, &plugin) != BT_PLUGIN_FIND_STATUS_OK) {
      throw std::runtime_error{"babeltrace2's ctf plugin is not installed"};
    }
    return Plugin{plugin};
  }();
  return bt_plugin_borrow_source_component_class_by_name_const(ctf.get(), name);
}

// A sink with an input for each of the source's outputs. It runs `read` once.
struct Sink {
  std::uint64_t inputs;
  const PortsReader& read;
  std::exception_ptr failure;  // carried past the library's C frames

  void run(bt_self_component_sink* self) const {
    std::vector<Port> ports;
    ports.reserve(inputs);
    for (std::uint64_t index = 0; index < inputs; ++index) {
      bt_message_iterator* iterator = nullptr;
      require(surviving_abort([&] {
        return bt_message_iterator_create_from_sink_component(
            self, bt_self_component_sink_borrow_input_port_by_index(self, index), &iterator);
      }));
      ports.emplace_back(iterator);
    }
    read(ports);
  }
};

bt_component_class_initialize_method_status add_inputs(
    bt_self_component_sink* self, bt_self_component_sink_configuration* /*configuration*/,
    const bt_value* /*parameters*/, void* sink) {
  bt_self_component_set_data(bt_self_component_sink_as_self_component(self), sink);
  for (std::uint64_t index = 0; index < static_cast<Sink*>(sink)->inputs; ++index) {
    if (bt_self_component_sink_add_input_port(self, std::to_string(index).c_str(), nullptr,
                                              nullptr) != BT_SELF_COMPONENT_ADD_PORT_STATUS_OK) {
      return BT_COMPONENT_CLASS_INITIALIZE_METHOD_STATUS_ERROR;
    }
  }
  return BT_COMPONENT_CLASS_INITIALIZE_METHOD_STATUS_OK;
}

bt_component_class_sink_consume_method_status consume(bt_self_component_sink* self) {
  Sink& sink = *static_cast<Sink*>(
      bt_self_component_get_data(bt_self_component_sink_as_self_component(self)));
  try {
    sink.run(self);
  } catch (...) {
    sink.failure = std::current_exception();
  }
  return BT_COMPONENT_CLASS_SINK_CONSUME_METHOD_STATUS_END;
}

void connect_and_run(bt_graph* graph, const bt_component_source* source, const PortsReader& read) {
  Sink sink{bt_component_source_get_output_port_count(source), read};
  const SinkClass sink_class{bt_component_class_sink_create("explain", consume)};
  if (!sink_class) throw std::bad_alloc{};
  require(bt_component_class_sink_set_initialize_method(sink_class.get(), add_inputs));
  const bt_component_sink* component = nullptr;
  require(bt_graph_add_sink_component_with_initialize_method_data(
      graph, sink_class.get(), "sink", nullptr, &sink, BT_LOGGING_LEVEL_NONE, &component));
  for (std::uint64_t port = 0; port < sink.inputs; ++port) {
    require(bt_graph_connect_ports(
        graph, bt_component_source_borrow_output_port_by_index_const(source, port),
        bt_component_sink_borrow_input_port_by_index_const(component, port), nullptr));
  }
  if (const int status = bt_graph_run_once(graph); status < 0) require(status);
  if (sink.failure) std::rethrow_exception(sink.failure);
}

// Owns a graph, and catches SIGABRT and SIGSEGV meanwhile.
class GuardedGraph {
 public:
  GuardedGraph() {
    if (!graph_) throw std::bad_alloc{};
    has_aborted = false;
    struct sigaction action{};
    action.sa_sigaction = leave_the_library;
    action.sa_flags = SA_NODEFER | SA_SIGINFO;
    sigaction(SIGABRT, &action, &on_abort_);
    sigaction(SIGSEGV, &action, &on_fault_);
  }
  ~GuardedGraph() {
    sigaction(SIGABRT, &on_abort_, nullptr);
    sigaction(SIGSEGV, &on_fault_, nullptr);
    if (has_aborted) std::ignore = graph_.release();
  }
  GuardedGraph(const GuardedGraph&) = delete;
  GuardedGraph& operator=(const GuardedGraph&) = delete;

  bt_graph* get() const { return graph_.get(); }

 private:
  Graph graph_{bt_graph_create(/*mip_version=*/IWARP_READS_CTF_2)};
  struct sigaction on_abort_{};
  struct sigaction on_fault_{};
};

Value parameters_for(const std::string& input) {
  Value parameters{bt_value_map_create()};
  if (!parameters) throw std::bad_alloc{};
  bt_value* inputs = nullptr;
  require(bt_value_map_insert_empty_array_entry(parameters.get(), "inputs", &inputs));
  require(bt_value_array_append_string_element(inputs, input.c_str()));
  return parameters;
}

void read_source(const bt_component_class_source* kind, const Value& parameters,
                 const bt_interrupter* interrupter, const PortsReader& read) {
  const GuardedGraph graph;
  if (interrupter != nullptr) require(bt_graph_add_interrupter(graph.get(), interrupter));
  const bt_component_source* source = nullptr;
  require(surviving_abort([&] {
    return bt_graph_add_source_component(graph.get(), kind, "source", parameters.get(),
                                         BT_LOGGING_LEVEL_NONE, &source);
  }));
  bt_current_thread_clear_error();  // of something that the source got past
  connect_and_run(graph.get(), source, read);
}

}  // namespace

Port::~Port() {
  if (!iterator_) return;
  for (const bt_message* message : batch_) bt_message_put_ref(message);
  if (has_aborted) std::ignore = iterator_.release();
}

void Port::close() {
  for (const bt_message* message : std::exchange(batch_, {})) bt_message_put_ref(message);
  ended_ = true;
  surviving_abort([iterator = iterator_.release()] {
    bt_message_iterator_put_ref(iterator);
    return 0;
  });
}

void Port::fetch() {
  bt_message_array_const messages = nullptr;
  std::uint64_t count = 0;
  ended_ = true;
  const int status =
      surviving_abort([&] { return bt_message_iterator_next(iterator_.get(), &messages, &count); });
  if (status == BT_MESSAGE_ITERATOR_NEXT_STATUS_OK) batch_ = {messages, count};
  // Where a file ends inside an event, the source leaves an error but reports success.
  failure_ = take_error();
  if (status < 0 && !failure_) failure_ = kNoReason;
  ended_ = status == BT_MESSAGE_ITERATOR_NEXT_STATUS_END && !failure_;
}

Message Port::next() {
  if (batch_.empty() && !ended_ && !failure_) fetch();
  if (batch_.empty()) {
    if (failure_) throw BabeltraceError{*failure_};
    return nullptr;
  }
  Message message{batch_.front()};
  batch_ = batch_.subspan(1);
  return message;
}

void read_ctf_directory(const std::filesystem::path& directory, const PortsReader& read) {
  const bt_component_class_source* kind = source_class("fs");
  read_source(kind, parameters_for(directory), nullptr, read);
}

void read_live_session(const std::string& url, const bt_interrupter& interrupter,
                       const PortsReader& read) {
  const bt_component_class_source* kind = source_class("lttng-live");
  const Value parameters = parameters_for(url);
  require(bt_value_map_insert_string_entry(parameters.get(), "session-not-found-action", "fail"));
  read_source(kind, parameters, &interrupter, [&](std::span<Port> ports) {
    try {
      read(ports);
    } catch (const BabeltraceError&) {
      // The relay admits one viewer, so this one must leave even if the library has aborted.
      ports.front().close();
      throw;
    }
  });
}

}  // namespace iwarp::tools
