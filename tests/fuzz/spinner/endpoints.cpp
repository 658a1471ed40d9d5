#include "tests/fuzz/spinner/endpoints.hpp"

#include <cstring>

namespace iwarp::spinner {
namespace {

rdma_event_channel* make_channel() {
  return made(rdma_create_event_channel(), "rdma_create_event_channel");
}

rdma_cm_id* make_id(rdma_event_channel* channel) {
  rdma_cm_id* id = nullptr;
  worked(rdma_create_id(channel, &id, nullptr, RDMA_PS_TCP), "rdma_create_id");
  return id;
}

// Null if there is none.
rdma_cm_event* next_event(rdma_event_channel* channel) {
  rdma_cm_event* event = nullptr;
  return worked(rdma_get_cm_event(channel, &event), "rdma_get_cm_event", {EAGAIN}) ? event
                                                                                   : nullptr;
}

Card card_in(const rdma_cm_event& event) {
  Card card;
  fuzz::require(event.param.conn.private_data_len >= sizeof card, "the private data arrives");
  std::memcpy(&card, event.param.conn.private_data, sizeof card);
  return card;
}

}  // namespace

std::shared_ptr<Endpoint> Endpoint::make(Commons& commons, Choices& choices) {
  return {new Endpoint{commons, choices.flag()}, [](Endpoint* endpoint) {
            endpoint->take_down();
            delete endpoint;
          }};
}

std::shared_ptr<Endpoint> Endpoint::connect(Commons& commons, Choices& choices,
                                            sockaddr_in remote) {
  auto self = make(commons, choices);
  self->is_initiator_ = true;
  self->channel_ = make_channel();
  rdma_cm_id* id = self->id_ = make_id(self->channel_);
  worked(rdma_resolve_addr(id, nullptr, reinterpret_cast<sockaddr*>(&remote), 1000),
         "rdma_resolve_addr");
  self->expect(RDMA_CM_EVENT_ADDR_RESOLVED);
  worked(rdma_resolve_route(id, 1000), "rdma_resolve_route");
  self->expect(RDMA_CM_EVENT_ROUTE_RESOLVED);
  set_blocking(self->channel_->fd, false);
  self->queues_.emplace(commons, choices, id);
  rdma_conn_param parameters = self->parameters(choices);
  worked(rdma_connect(id, &parameters), "rdma_connect");
  return self;
}

std::shared_ptr<Endpoint> Endpoint::accept(Commons& commons, Choices& choices, rdma_cm_id* id,
                                           const Card& peer) {
  auto self = make(commons, choices);
  self->channel_ = make_channel();
  self->id_ = id;
  worked(rdma_migrate_id(id, self->channel_), "rdma_migrate_id");
  set_blocking(self->channel_->fd, false);
  self->queues_.emplace(commons, choices, id).learn_of_peer(peer);
  rdma_conn_param parameters = self->parameters(choices);
  // The initiator may have gone.
  if (!worked(rdma_accept(id, &parameters), "rdma_accept", {ECONNRESET, ETIMEDOUT})) {
    self->stage_ = Stage::ended;
    self->queues_->move_to(IBV_QPS_ERR);
  }
  return self;
}

std::shared_ptr<Endpoint> Endpoint::without_id(Commons& commons, Choices& choices) {
  auto self = make(commons, choices);
  self->queues_.emplace(commons, choices, nullptr);
  return self;
}

rdma_conn_param Endpoint::parameters(Choices& choices) {
  return {.private_data = &queues_->card(),
          .private_data_len = sizeof(Card),
          .responder_resources = choices.among<std::uint8_t>({1, 4, 16}),
          .initiator_depth = choices.among<std::uint8_t>({1, 4, 16})};
}

void Endpoint::expect(rdma_cm_event_type type) {
  rdma_cm_event* event = next_event(channel_);
  fuzz::require(event != nullptr && event->event == type, "loopback can be resolved");
  worked(rdma_ack_cm_event(event), "rdma_ack_cm_event");
}

void Endpoint::take_event() {
  if (id_ == nullptr) return;
  const std::scoped_lock lock{mutex_};
  rdma_cm_event* event = next_event(channel_);
  if (event == nullptr) return;
  if (event->event == RDMA_CM_EVENT_TIMEWAIT_EXIT) {
    fuzz::require(stage_ == Stage::ended, "the time-wait comes after the end");
    worked(rdma_ack_cm_event(event), "rdma_ack_cm_event");
    return;
  }
  const Stage due =
      event->event == RDMA_CM_EVENT_DISCONNECTED ? Stage::established : Stage::opening;
  fuzz::require(event->id == id_ && stage_ == due, "a connection has one result, and then one end");
  const bool is_established = event->event == RDMA_CM_EVENT_ESTABLISHED;
  if (is_established && is_initiator_) {
    queues_->learn_of_peer(card_in(*event));
    commons_.connections.fetch_add(1, std::memory_order_relaxed);
  }
  stage_ = is_established ? Stage::established : Stage::ended;
  worked(rdma_ack_cm_event(event), "rdma_ack_cm_event");
}

void Endpoint::disconnect() {
  const std::scoped_lock lock{mutex_};
  if (id_ != nullptr) {
    worked(rdma_disconnect(id_), "rdma_disconnect");
  } else {
    queues_->move_to(IBV_QPS_ERR);
    stage_ = Stage::ended;
  }
}

void Endpoint::take_down() {
  if (drains_) {
    if (stage_ == Stage::established) {
      disconnect();
      set_blocking(channel_->fd, true);
      take_event();
    } else if (stage_ == Stage::opening) {
      queues_->move_to(IBV_QPS_ERR);
    }
    // On RoCE the end of a connection flushes nothing.
    if (commons_.context->device->transport_type == IBV_TRANSPORT_IB) queues_->move_to(IBV_QPS_ERR);
    queues_->wait_for_completions();
  }
  queues_->destroy();
  if (id_ == nullptr) return;
  worked(rdma_destroy_id(id_), "rdma_destroy_id");
  rdma_destroy_event_channel(channel_);
}

std::shared_ptr<Listener> Listener::start(Choices& choices) {
  std::shared_ptr<Listener> self{new Listener, [](Listener* listener) {
                                   listener->take_down();
                                   delete listener;
                                 }};
  self->channel_ = make_channel();
  self->id_ = make_id(self->channel_);
  set_blocking(self->channel_->fd, false);
  self->address_ = {.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
  worked(rdma_bind_addr(self->id_, reinterpret_cast<sockaddr*>(&self->address_)), "rdma_bind_addr");
  worked(rdma_listen(self->id_, choices.among({16, 1})), "rdma_listen");
  self->address_.sin_port = rdma_get_src_port(self->id_);
  return self;
}

std::shared_ptr<Endpoint> Listener::answer_request(Commons& commons, Choices& choices) {
  rdma_cm_event* event = next_event(channel_);
  if (event == nullptr) return nullptr;
  fuzz::require(event->event == RDMA_CM_EVENT_CONNECT_REQUEST && event->listen_id == id_,
                "a listener hears of nothing but its requests");
  rdma_cm_id* request = event->id;
  const Card peer = card_in(*event);
  worked(rdma_ack_cm_event(event), "rdma_ack_cm_event");
  if (!choices.one_in(8)) return Endpoint::accept(commons, choices, request, peer);
  if (choices.flag()) worked(rdma_reject(request, "no", 2), "rdma_reject");
  worked(rdma_destroy_id(request), "rdma_destroy_id");
  return nullptr;
}

void Listener::take_down() {
  worked(rdma_destroy_id(id_), "rdma_destroy_id");
  rdma_destroy_event_channel(channel_);
}

}  // namespace iwarp::spinner
