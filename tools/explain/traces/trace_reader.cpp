#include "tools/explain/traces/trace_reader.hpp"

#include <babeltrace2/babeltrace.h>
#include <fmt/core.h>

#include <exception>
#include <fstream>
#include <memory>
#include <span>
#include <string>

#include "tools/explain/traces/damage_guards.hpp"
#include "transport/link/descriptor.hpp"

namespace iwarp::tools {
namespace {

namespace fs = std::filesystem;

template <typename Object, auto release>
using Reference = std::unique_ptr<Object, std::integral_constant<decltype(release), release>>;

using Graph = Reference<bt_graph, bt_graph_put_ref>;
using Message = Reference<const bt_message, bt_message_put_ref>;
using Plugin = Reference<const bt_plugin, bt_plugin_put_ref>;
using Value = Reference<bt_value, bt_value_put_ref>;

// The first cause is the deepest. What follows ": " in it is a dump of the library's variables.
std::string take_error() {
  const Reference<const bt_error, bt_error_release> error{bt_current_thread_take_error()};
  if (!error || bt_error_get_cause_count(error.get()) == 0) return "no reason given";
  const std::string message =
      bt_error_cause_get_message(bt_error_borrow_cause_by_index(error.get(), 0));
  return message.substr(0, message.find(": "));
}

// Every status of the library has 0 for success.
void require(int status) {
  if (status != 0) throw DamagedTrace{take_error()};
}

Plugin load_plugin(const char* name) {
  bt_logging_set_global_level(BT_LOGGING_LEVEL_NONE);
  const bt_plugin* plugin = nullptr;
  if (bt_plugin_find(name, /*find_in_std_env_var=*/BT_TRUE, /*find_in_user_dir=*/BT_FALSE,
                     /*find_in_sys_dir=*/BT_TRUE, /*find_in_static=*/BT_TRUE,
                     /*fail_on_load_error=*/BT_FALSE, &plugin) != BT_PLUGIN_FIND_STATUS_OK) {
    throw std::runtime_error{fmt::format("babeltrace2's {} plugin is not installed", name)};
  }
  return Plugin{plugin};
}

const bt_component_source* add_source(bt_graph* graph, const fs::path& trace) {
  static const Plugin ctf = load_plugin("ctf");
  const Value parameters{bt_value_map_create()};
  bt_value* inputs = nullptr;
  require(bt_value_map_insert_empty_array_entry(parameters.get(), "inputs", &inputs));
  require(bt_value_array_append_string_element(inputs, trace.c_str()));
  const bt_component_source* source = nullptr;
  require(bt_graph_add_source_component(
      graph, bt_plugin_borrow_source_component_class_by_name_const(ctf.get(), "fs"), "source",
      parameters.get(), BT_LOGGING_LEVEL_NONE, &source));
  return source;
}

// There is a stream for each CPU, which the muxer merges by time.
const bt_port_output* add_muxer(bt_graph* graph, const bt_component_source* source) {
  static const Plugin utils = load_plugin("utils");
  const bt_component_filter* muxer = nullptr;
  require(bt_graph_add_filter_component(
      graph, bt_plugin_borrow_filter_component_class_by_name_const(utils.get(), "muxer"), "muxer",
      nullptr, BT_LOGGING_LEVEL_NONE, &muxer));
  for (std::uint64_t port = 0; port < bt_component_source_get_output_port_count(source); ++port) {
    require(bt_graph_connect_ports(
        graph, bt_component_source_borrow_output_port_by_index_const(source, port),
        bt_component_filter_borrow_input_port_by_index_const(muxer, port), nullptr));
  }
  return bt_component_filter_borrow_output_port_by_index_const(muxer, 0);
}

struct Sink {
  const EventHandler& handle;
  Gaps& gaps;
  std::exception_ptr failure;  // carried past the library's C frames

  void take(const bt_message* message) const {
    std::uint64_t count = 1;  // at least, where the trace does not say
    switch (bt_message_get_type(message)) {
      case BT_MESSAGE_TYPE_EVENT: handle(Event{message}); break;
      case BT_MESSAGE_TYPE_DISCARDED_EVENTS:
        gaps.lost_events += bt_message_discarded_events_get_count(message, &count) != 0 ? count : 1;
        break;
      case BT_MESSAGE_TYPE_DISCARDED_PACKETS:
        gaps.lost_packets +=
            bt_message_discarded_packets_get_count(message, &count) != 0 ? count : 1;
        break;
      default: break;
    }
  }
};

bt_graph_simple_sink_component_consume_func_status consume(bt_message_iterator* iterator,
                                                           void* data) {
  Sink& sink = *static_cast<Sink*>(data);
  bt_message_array_const messages = nullptr;
  std::uint64_t count = 0;
  switch (bt_message_iterator_next(iterator, &messages, &count)) {
    case BT_MESSAGE_ITERATOR_NEXT_STATUS_OK: break;
    case BT_MESSAGE_ITERATOR_NEXT_STATUS_END:
      return BT_GRAPH_SIMPLE_SINK_COMPONENT_CONSUME_FUNC_STATUS_END;
    default: return BT_GRAPH_SIMPLE_SINK_COMPONENT_CONSUME_FUNC_STATUS_ERROR;
  }
  try {
    for (const bt_message* message : std::span{messages, count}) sink.take(Message{message}.get());
  } catch (...) {
    sink.failure = std::current_exception();
    return BT_GRAPH_SIMPLE_SINK_COMPONENT_CONSUME_FUNC_STATUS_END;
  }
  return BT_GRAPH_SIMPLE_SINK_COMPONENT_CONSUME_FUNC_STATUS_OK;
}

void add_sink(bt_graph* graph, const bt_port_output* upstream, Sink& sink) {
  const bt_component_sink* component = nullptr;
  require(bt_graph_add_simple_sink_component(graph, "sink", nullptr, consume, nullptr, &sink,
                                             &component));
  require(bt_graph_connect_ports(
      graph, upstream, bt_component_sink_borrow_input_port_by_index_const(component, 0), nullptr));
}

}  // namespace

std::set<fs::path> find_traces(const fs::path& path) {
  const auto unusable = [](const fs::path& what, const std::string& why) {
    return std::runtime_error{fmt::format("{}: {}", what.string(), why)};
  };
  std::set<fs::path> traces;
  try {
    const fs::path root = fs::canonical(path);
    if (!fs::is_directory(root)) throw unusable(path, "a file, but an LTTng trace is a directory");
    if (fs::is_empty(root)) throw unusable(path, "the directory is empty");
    for (const auto& entry : fs::recursive_directory_iterator{root}) {
      if (entry.path().filename() == "metadata" && entry.is_regular_file()) {
        traces.insert(entry.path().parent_path());
      }
    }
  } catch (const fs::filesystem_error& error) {
    throw unusable(path, error.code().message());
  }
  if (traces.empty()) throw unusable(path, "holds no LTTng trace");
  return traces;
}

void read_trace(const fs::path& trace, const EventHandler& handle, Gaps& gaps) {
  if (!std::ifstream{trace / "metadata"}) throw_error(errno, (trace / "metadata").string());
  if (metadata_is_cut_short(trace)) throw DamagedTrace{"its metadata is cut short"};
  const AbortGuard guard{trace};
  Sink sink{handle, gaps};
  const Graph graph{bt_graph_create(0)};
  if (!graph) throw std::bad_alloc{};
  add_sink(graph.get(), add_muxer(graph.get(), add_source(graph.get(), trace)), sink);
  require(bt_graph_run(graph.get()));
  if (sink.failure) std::rethrow_exception(sink.failure);
}

}  // namespace iwarp::tools
