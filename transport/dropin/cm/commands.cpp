#include "transport/dropin/cm/commands.hpp"

#include <infiniband/verbs.h>

#include <algorithm>
#include <unordered_map>

#include "trace/rdma_events.hpp"
#include "transport/dropin/cm/event_thread.hpp"
#include "transport/dropin/cm/event_types.hpp"
#include "transport/dropin/cm/id.hpp"
#include "transport/dropin/cm/translation.hpp"
#include "transport/dropin/entry_points.hpp"
#include "transport/dropin/faults.hpp"

namespace iwarp::dropin {
namespace {

// What a peer nearby takes to answer, at most.
constexpr std::chrono::microseconds kStepOfASetUp{500};

// The command of rdma_write_cm_event() and rdma_resolve_addrinfo(), which older headers lack.
struct WriteEvent {
  static constexpr std::uint32_t kCommand = 24;
  static constexpr std::uint32_t kUserEvent = 18;
  static constexpr std::uint32_t kInternalEvent = 19;

  std::uint32_t id;
  std::uint32_t reserved;
  std::uint32_t event;
  std::int32_t status;
  std::uint64_t argument;
};

// The argument comes back in the place of a connection's parameters.
void write_event(CmId& id, const WriteEvent& in) {
  if (in.event != WriteEvent::kUserEvent && in.event != WriteEvent::kInternalEvent)
    throw_error(EINVAL, "only the connection manager may report that event");
  rdma_ucm_conn_param parameters{};
  std::memcpy(&parameters, &in.argument, sizeof in.argument);
  id.report(in.event, in.status, {.conn = parameters});
}

// A closed one stays in the table until its descriptor is reused, for the calls still inside it.
struct Channel {
  std::shared_ptr<CmEvents> events = std::make_shared<CmEvents>(kStepOfASetUp);
  unsigned generation = fork_generation();
  EventThread last_reader;
};

struct Join {
  std::uint32_t id;
  std::uint64_t uid;
  std::uint32_t events_reported = 0;
};

struct Tables {
  std::unordered_map<int, Channel> channels;
  std::unordered_map<std::uint32_t, CmId> ids;
  // librdmacm indexes a table of 65536 by handle, so handles are reused.
  std::vector<std::uint32_t> spare_handles;
  std::unordered_map<std::uint32_t, Join> joins;
  std::uint32_t last_join = 0;

  Channel& channel(int fd) {
    const auto found = channels.find(fd);
    if (found == channels.end()) throw_error(EBADF, "not an event channel");
    if (found->second.generation != fork_generation())
      throw_error(EACCES, "the channel is the parent process's");
    return found->second;
  }

  CmId& id(std::uint32_t handle) {
    const auto found = ids.find(handle);
    if (found == ids.end()) throw_error(ENOENT, "no such id");
    return found->second;
  }

  CmId& add(std::uint64_t uid, const Channel& owner, bool is_datagram) {
    if (spare_handles.empty()) spare_handles.push_back(static_cast<std::uint32_t>(ids.size()));
    const std::uint32_t handle = spare_handles.back();
    spare_handles.pop_back();
    return ids.try_emplace(handle, handle, uid, owner.events, is_datagram).first->second;
  }

  void remove(std::uint32_t handle) {
    spare_handles.push_back(handle);
    ids.erase(handle);
    std::erase_if(joins, [handle](const auto& join) { return join.second.id == handle; });
  }
};
using LockedTables = Locked<Tables, Table::cm_ids>;

// The kernel gives no device to an id that is only bound, to a wildcard or to loopback, and
// programs that look for the device's address go by that. Ours is on loopback until it is given
// another.
bool is_on_device(const trace::TraceId& id) {
  if (id.remote != Address{} || !is_loopback(id.local)) return !is_wildcard(id.local);
  connect::NetworkDevice& device = *the_adapter();
  return is_loopback(device.profile().is_roce()
                         ? device.gids().at(connect::GidTable::kMainIndex)->address
                         : device.options().gid_address);
}

// One command. Its structures may be shorter or longer than ours, as the ABI allows.
class Call {
 public:
  Call(int fd, Bytes command) : channel_{tables_->channel(fd)} {
    if (command.size() < sizeof header_) throw_error(EINVAL, "the command has no header");
    std::memcpy(&header_, command.data(), sizeof header_);
    body_ = command.subspan(sizeof header_);
  }

  void run();
  // False if another thread took the event first.
  bool get_event();
  bool waits_for_event() const { return header_.cmd == RDMA_USER_CM_CMD_GET_EVENT; }
  std::shared_ptr<CmEvents> events() const { return channel_.events; }

 private:
  template <typename Request>
  Request request() const {
    Request parsed{};
    std::memcpy(&parsed, body_.data(), std::min(body_.size(), sizeof parsed));
    return parsed;
  }

  template <typename Response>
  void respond(std::uint64_t address, const Response& response) const {
    std::memcpy(reinterpret_cast<void*>(address), &response,
                std::min<std::size_t>(header_.out, sizeof response));
  }

  // Runs `act` on the id that the request names, and traces the call with its result.
  template <typename Request, typename Act>
  void traced(const char* call, Act act) {
    const auto parsed = request<Request>();
    CmId& id = tables_->id(parsed.id);
    const int error = error_of([&] { act(id, parsed); });
    trace::cm_call(id.trace_id(), id.uid(), call, error);
    if (error != 0) throw_error(error, call);
  }

  void create_id();
  void destroy_id();
  void query_route();
  void init_qp_attr();
  void join(CmId& id, const rdma_ucm_join_ip_mcast& in);
  void leave();

  LockedTables tables_;
  Channel& channel_;
  rdma_ucm_cmd_hdr header_{};
  Bytes body_;
};

void Call::run() {
  using link::from_sockaddr;
  switch (header_.cmd) {
    case RDMA_USER_CM_CMD_CREATE_ID: return create_id();
    case RDMA_USER_CM_CMD_DESTROY_ID: return destroy_id();
    case RDMA_USER_CM_CMD_QUERY_ROUTE: return query_route();
    case RDMA_USER_CM_CMD_INIT_QP_ATTR: return init_qp_attr();
    case RDMA_USER_CM_CMD_BIND_IP:
      return traced<rdma_ucm_bind_ip>(
          "rdma_bind_addr", [](CmId& id, const auto& in) { id.bind(from_sockaddr(in.addr)); });
    case RDMA_USER_CM_CMD_RESOLVE_IP:
      return traced<rdma_ucm_resolve_ip>("rdma_resolve_addr", [](CmId& id, const auto& in) {
        id.resolve_address(from_sockaddr(in.src_addr), from_sockaddr(in.dst_addr));
      });
    case RDMA_USER_CM_CMD_RESOLVE_ROUTE:
      return traced<rdma_ucm_resolve_route>("rdma_resolve_route",
                                            [](CmId& id, const auto&) { id.resolve_route(); });
    case RDMA_USER_CM_CMD_CONNECT:
      return traced<rdma_ucm_connect>("rdma_connect",
                                      [](CmId& id, const auto& in) { id.connect(in.conn_param); });
    case RDMA_USER_CM_CMD_LISTEN:
      return traced<rdma_ucm_listen>("rdma_listen",
                                     [](CmId& id, const auto& in) { id.listen(in.backlog); });
    case RDMA_USER_CM_CMD_ACCEPT:
      return traced<rdma_ucm_accept>(
          request<rdma_ucm_accept>().conn_param.valid != 0 ? "rdma_accept" : "rdma_establish",
          [](CmId& id, const auto& in) { id.accept(in.uid, in.conn_param); });
    case RDMA_USER_CM_CMD_REJECT:
      return traced<rdma_ucm_reject>("rdma_reject", [](CmId& id, const auto& in) {
        id.reject(std::as_bytes(std::span{in.private_data, in.private_data_len}));
      });
    case RDMA_USER_CM_CMD_DISCONNECT:
      return traced<rdma_ucm_disconnect>("rdma_disconnect",
                                         [](CmId& id, const auto&) { id.disconnect(); });
    case RDMA_USER_CM_CMD_SET_OPTION:
      return traced<rdma_ucm_set_option>("rdma_set_option", [](CmId& id, const auto& in) {
        if (in.level != RDMA_OPTION_ID) unsupported("InfiniBand paths", id.trace_id());
        id.set_option(in.optname, {reinterpret_cast<const std::byte*>(in.optval), in.optlen});
      });
    case RDMA_USER_CM_CMD_MIGRATE_ID:
      return traced<rdma_ucm_migrate_id>("rdma_migrate_id", [this](CmId& id, const auto& in) {
        id.migrate(channel_.events);
        respond(in.response, rdma_ucm_migrate_resp{id.events_reported});
      });
    case RDMA_USER_CM_CMD_JOIN_IP_MCAST:
      return traced<rdma_ucm_join_ip_mcast>("rdma_join_multicast",
                                            [this](CmId& id, const auto& in) { join(id, in); });
    case RDMA_USER_CM_CMD_LEAVE_MCAST: return leave();
    case WriteEvent::kCommand: return traced<WriteEvent>("rdma_write_cm_event", write_event);
    // It makes up for a message that InfiniBand can lose.
    case RDMA_USER_CM_CMD_NOTIFY:
      return traced<rdma_ucm_notify>("rdma_notify", [](CmId&, const auto&) {});
    // librdmacm tries this once to learn whether AF_IB works. Told no, it keeps to the commands
    // above.
    case RDMA_USER_CM_CMD_BIND: throw_error(EAFNOSUPPORT, "AF_IB");
    default: unsupported("an unknown rdma_cm command");
  }
}

void Call::create_id() {
  const auto in = request<rdma_ucm_create_id>();
  the_adapter()->answer_commands();
  fail_if_due(Verb::create_id);
  const bool is_datagram = in.qp_type == IBV_QPT_UD;
  if (in.qp_type == IBV_QPT_XRC_SEND || in.qp_type == IBV_QPT_XRC_RECV) unsupported("XRC");
  if (in.qp_type != IBV_QPT_RC && !the_adapter()->profile().is_roce())
    unsupported("rdma_cm ids for UD and UC, which --device roce has");
  respond(in.response,
          rdma_ucm_create_id_resp{tables_->add(in.uid, channel_, is_datagram).handle()});
}

void Call::join(CmId& id, const rdma_ucm_join_ip_mcast& in) {
  const std::uint32_t handle = ++tables_->last_join;
  id.join(link::from_sockaddr(in.addr), handle);
  tables_->joins.emplace(handle, Join{id.handle(), in.uid});
  respond(in.response, rdma_ucm_create_id_resp{handle});
}

void Call::leave() {
  const auto in = request<rdma_ucm_destroy_id>();
  const auto join = tables_->joins.extract(in.id);
  if (!join) throw_error(ENOENT, "no such multicast join");
  channel_.events->extract([&](const CmEvent& event) { return event.join == in.id; });
  respond(in.response, rdma_ucm_destroy_id_resp{join.mapped().events_reported});
}

void Call::destroy_id() {
  const auto in = request<rdma_ucm_destroy_id>();
  const CmId& id = tables_->id(in.id);
  // librdmacm makes and destroys an id just to learn what the kernel can do.
  if (id.trace_id().local != Address{} || id.events_reported > 0) {
    trace::cm_call(id.trace_id(), id.uid(), "rdma_destroy_id", 0);
  }
  respond(in.response, rdma_ucm_destroy_id_resp{id.events_reported});
  tables_->remove(in.id);
}

void Call::query_route() {
  const auto in = request<rdma_ucm_query>();
  const CmId& id = tables_->id(in.id);
  const trace::TraceId& trace_id = id.trace_id();

  rdma_ucm_query_route_resp route{.node_guid = is_on_device(trace_id) ? device_guid() : 0,
                                  .src_addr = link::to_sockaddr(trace_id.local),
                                  .dst_addr = link::to_sockaddr(id.remote()),
                                  .port_num = 1,
                                  .ibdev_index = UINT32_MAX};
  route.ib_route[0].pkey = 0xFFFF;
  if (const auto path = id.path()) {
    route.ib_route[0] = *path;
    route.num_paths = id.has_route() ? 1 : 0;
  }
  respond(in.response, route);
}

void Call::init_qp_attr() {
  const auto in = request<rdma_ucm_init_qp_attr>();
  respond(in.response, tables_->id(in.id).attributes_for(static_cast<ibv_qp_state>(in.qp_state)));
}

bool Call::get_event() {
  const std::optional<CmEvent> event = channel_.events->pop([](const CmEvent&) {});
  if (!event) return false;
  CmId* id = &tables_->id(event->handle);
  rdma_ucm_event_resp out{.uid = id->uid(),
                          .event = event->type,
                          .status = static_cast<std::uint32_t>(event->status),
                          .param = event->parameters};
  CmId& reported_on = *id;
  if (event->type == kConnectRequest) {
    id = &tables_->add(0, channel_, reported_on.is_datagram());
    out.param = reported_on.hand_request_to(*id);
  }
  if (event->type == kMulticastJoin) {
    Join& join = tables_->joins.at(event->join);
    out.uid = join.uid;
    ++join.events_reported;
  } else {
    ++reported_on.events_reported;
  }
  if (is_last_event(event->type)) id->has_reported_end = true;
  out.id = id->handle();
  // As the program will see it, once librdmacm has finished the set-up.
  const bool is_finished_for_it = event->type == kConnectResponse && owns_queue_pair(id->uid());
  const rdma_ucm_ud_param& ud = out.param.ud;
  trace::cm_event(id->trace_id(), reported_on.uid(),
                  is_finished_for_it ? kEstablished : event->type, event->status,
                  id->is_datagram() ? std::as_bytes(std::span{ud.private_data, ud.private_data_len})
                                    : private_data_of(out.param.conn));
  channel_.last_reader = EventThread::current();
  respond(request<rdma_ucm_get_event>().response, out);
  return true;
}

// Without the tables' lock, which the reader needs.
void let_reader_precede_destruction(int fd, Bytes command) {
  struct {
    rdma_ucm_cmd_hdr header;
    rdma_ucm_destroy_id request;
  } in{};
  if (command.size() < sizeof in) return;
  std::memcpy(&in, command.data(), sizeof in);
  if (in.header.cmd != RDMA_USER_CM_CMD_DESTROY_ID) return;
  const Channel channel = LockedTables()->channel(fd);
  channel.last_reader.let_run_until([&] {
    return !channel.events->holds(
        [&](const CmEvent& event) { return event.handle == in.request.id; });
  });
}

}  // namespace

int open_channel() {
  Channel channel;
  const int fd = channel.events->fd();
  const LockedTables tables;
  // An earlier channel with this number may have been closed without our knowing.
  if (const auto stale = tables->channels.find(fd); stale != tables->channels.end())
    stale->second.events->abandon_descriptor();
  tables->channels.insert_or_assign(fd, std::move(channel));
  return fd;
}

bool is_command(Bytes bytes) {
  rdma_ucm_cmd_hdr header{};
  if (bytes.size() < sizeof header) return false;
  std::memcpy(&header, bytes.data(), sizeof header);
  return header.cmd <= WriteEvent::kCommand && header.in == bytes.size() - sizeof header;
}

int run_command(int fd, Bytes command) {
  for (;;) {
    std::shared_ptr<CmEvents> empty;
    const int error = error_of([&] {
      let_reader_precede_destruction(fd, command);
      Call call{fd, command};
      if (!call.waits_for_event()) {
        call.run();
      } else if (!call.get_event()) {
        empty = call.events();
      }
    });
    if (!empty) return error;
    if (const int wait_error = empty->wait("rdma_get_cm_event")) return wait_error;
  }
}

void tell_ids_of_removal() {
  const LockedTables tables;
  for (auto& [handle, id] : tables->ids) {
    if (id.trace_id().local != Address{} && is_on_device(id.trace_id())) id.lose_device();
  }
}

std::optional<trace::TraceId> trace_id_of_id(std::uint64_t uid) {
  const LockedTables tables;
  for (const auto& [handle, id] : tables->ids) {
    if (id.uid() == uid) return id.trace_id();
  }
  return std::nullopt;
}

trace::TraceId trace_id_of_request(const Address& local, const Address& remote) {
  const LockedTables tables;
  for (const auto& [handle, id] : tables->ids) {
    const trace::TraceId& trace_id = id.trace_id();
    if (id.uid() == 0 && trace_id.local == local && id.remote() == remote) return trace_id;
  }
  return {0, local, remote};
}

void close_channel(int fd) {
  const Channel channel = LockedTables()->channels.at(fd);
  // A forked child leaves its parent's ids alone: their locks may be held by threads it lacks.
  if (channel.generation != fork_generation()) {
    channel.events->abandon_descriptor();
    return;
  }
  channel.last_reader.let_run_until([&] { return channel.events->has_waiter(); });
  channel.events->release_descriptor().release();

  const LockedTables tables;
  std::vector<std::uint32_t> handles;
  for (const auto& [handle, id] : tables->ids) {
    if (id.events() == channel.events.get()) handles.push_back(handle);
  }
  for (const std::uint32_t handle : handles) tables->remove(handle);
}

}  // namespace iwarp::dropin
