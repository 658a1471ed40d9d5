#include "tools/bench/peer/api_station.hpp"

#include <stdexcept>

namespace iwarp::tools::bench {
namespace {

// The command has a time limit of its own.
constexpr auto kNoTimeLimit = std::chrono::milliseconds::max();

}  // namespace

ApiStation::ApiStation(const Part& part, Waiting waiting)
    : address_{Address::Family::ipv4, {127, 0, 0, 1}, ntohs(part.address.sin_port)},
      waiting_{waiting} {
  sends_.fill({.local = {&message_, 1}});
  receives_.fill({.local = {&room_, 1}});
  if (waiting == Waiting::epoll) epoll_.add(completions_.descriptor());
  if (part.is_server) listener_.emplace(device_, address_);
}

void ApiStation::open() {
  queue_pair_.emplace(domain_, completions_, completions_, QueueSizes{.sends = 1, .receives = 1});
  connect_or_accept();
}

void ApiStation::open_for_messages() {
  queue_pair_.emplace(domain_, completions_, completions_,
                      QueueSizes{.sends = kQueueDepth, .receives = kQueueDepth});
  for (int posted = 0; posted < kQueueDepth; ++posted) post_receives(1);
  connect_or_accept();
}

void ApiStation::connect_or_accept() {
  const ConnectParameters parameters{.ird = 1, .ord = 1};
  connection_ = listener_
                    ? listener_->next_request(kNoTimeLimit).value().accept(*queue_pair_, parameters)
                    : Connection::connect(*queue_pair_, address_, parameters);
}

void ApiStation::close() {
  if (!listener_) connection_->disconnect();
  connection_->wait_until_ended(kNoTimeLimit);
  connection_.reset();
  queue_pair_.reset();
  ++closed_;
}

void ApiStation::await_closed(int total) {
  while (closed_ < total) {
    open();
    close();
  }
}

void ApiStation::post_sends(int count) {
  count == 1 ? queue_pair_->post(sends_.front())
             : queue_pair_->post(std::span{sends_}.first(count));
}

void ApiStation::post_receives(int count) {
  count == 1 ? queue_pair_->post(receives_.front())
             : queue_pair_->post(std::span{receives_}.first(count));
}

Completed ApiStation::next_completion() {
  Completion completion;
  if (waiting_ == Waiting::blocking) {
    completion = completions_.wait(kNoTimeLimit).value();
  } else {
    while (completions_.poll({&completion, 1}) == 0) {
      if (waiting_ == Waiting::epoll) epoll_.wait();
    }
  }
  if (completion.status != Status::success)
    throw std::runtime_error{std::string{to_string(completion.status)}};
  return completion.operation == Operation::receive ? Completed::receive : Completed::send;
}

}  // namespace iwarp::tools::bench
