// Runs a stock server and its client under `iwarp run`, as an ordinary user.
#pragma once

#include <gmock/gmock.h>

#include <string>

#include "tests/support/account.hpp"
#include "tests/support/ports.hpp"

namespace iwarp::test {

// Command lines in which PORT and HOST stand for the server's.
struct Pairing {
  std::string name;
  std::string server;
  std::string client;
  std::string proof;        // what the client prints only if the work was done
  bool server_ends = true;  // by itself, when the client has gone
};

std::string name_of(const testing::TestParamInfo<Pairing>& pairing);

struct Host {
  std::string address = "127.0.0.1";
  Arguments enter;    // what to put before a command to run it there
  Arguments options;  // of `iwarp run`
};

class StockPrograms : public testing::Test {
 protected:
  Command under_iwarp(const std::string& line, const Host& host = {}) const;
  // Both are traced into "trace", and `iwarp explain` must find no fault with them.
  void expect_to_work(const Pairing& pairing, const Host& server = {}, const Host& client = {});
  // rdma-core's own suite.
  Result run_pyverbs(const std::string& options, const Host& host) const;

  Account user = Account::ordinary();
  std::uint16_t port = free_port();
  std::string server_address = "127.0.0.1";
};

// One of ib_{send,write,read,atomic}_{bw,lat}.
Pairing perftest(const std::string& tool, bool with_rdma_cm);
// On libfabric's verbs provider, with an endpoint of type msg or rdm.
Pairing fi_pingpong(const std::string& endpoint);

}  // namespace iwarp::test
