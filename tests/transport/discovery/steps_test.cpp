// The steps by which four programs find, open and connect a RoCE device, as read in their sources.
// docs/compatibility.md says which versions. The programs themselves are not run.
#include <fcntl.h>
#include <gtest/gtest.h>
#include <net/if.h>
#include <netinet/in.h>

#include <bit>
#include <filesystem>

#include "tests/support/files.hpp"
#include "tests/transport/discovery/end.hpp"

namespace iwarp::test {
namespace {

namespace fs = std::filesystem;

bool is_ipv4(const ibv_gid& gid) {
  const auto address = std::bit_cast<in6_addr>(gid);
  return IN6_IS_ADDR_V4MAPPED(&address);
}

bool is_routable(const ibv_gid& gid) {
  const auto address = std::bit_cast<in6_addr>(gid);
  return !IN6_IS_ADDR_UNSPECIFIED(&address) && !IN6_IS_ADDR_LINKLOCAL(&address);
}

fs::path by_name(const End& end) {
  return fs::path{"/sys/class/infiniband"} / end.context->device->name;
}

std::string gid_attribute(const fs::path& device, const char* kind, int index) {
  return read_file(device / "ports/1/gid_attrs" / kind / std::to_string(index));
}

// -1 if there is none.
int first_index(int count, auto is_wanted) {
  for (int index = 0; index < count; ++index) {
    if (is_wanted(index)) return index;
  }
  return -1;
}

ibv_send_wr one_sided(ibv_wr_opcode opcode, const Card& peer, std::size_t offset,
                      unsigned flags = IBV_SEND_SIGNALED) {
  return {.opcode = opcode, .send_flags = flags, .wr = {.rdma = {peer.address + offset, peer.key}}};
}

void take_nccls_steps(const Peer& peer) {
  const Verbs verbs{load("libibverbs.so"), "IBVERBS_1.1"};
  // It gives up if any of these is missing, and the others are used below.
  for (const char* name :
       {"ibv_get_device_name", "ibv_close_device", "ibv_get_async_event", "ibv_ack_async_event",
        "ibv_query_device", "ibv_query_qp", "ibv_dealloc_pd", "ibv_dereg_mr", "ibv_destroy_cq",
        "ibv_destroy_qp", "ibv_event_type_str"})
    function_in<void()>(verbs.handle, name, verbs.version);
  End end{verbs};
  require(!function_in<bool(ibv_device*)>(load("libmlx5.so"), "mlx5dv_is_supported",
                                          "MLX5_1.8")(end.context->device),
          "taken for an mlx5");
  require(fs::canonical(by_name(end) / "device").is_absolute(), "no place in the topology");

  // This is how it learns that GPU memory cannot be registered.
  IWARP_VERB((Verbs{verbs.handle, "IBVERBS_1.12"}), ibv_reg_dmabuf_mr)(end.pd, 0, 0, 0, -1, 0);
  require(errno == EOPNOTSUPP, "dma-buf is not refused");

  // It reads the whole table, and wants an IPv4 address for RoCE v2.
  for (int index = end.port.gid_tbl_len - 1; index > 0; --index) {
    if (is_ipv4(end.gid(index)) &&
        gid_attribute(by_name(end), "types", index).starts_with("RoCE v2"))
      end.gid_index = index;
  }

  const Settings settings{.sizes = {512, 256, 1, 1},
                          .access = IBV_ACCESS_REMOTE_WRITE | IBV_ACCESS_REMOTE_READ,
                          .mtu = end.port.active_mtu,
                          .reads = 1,
                          .min_rnr_timer = 12,
                          .rnr_retry = 7,
                          .timeout = 20};
  ibv_qp* qp = end.new_queue_pair(settings);
  ibv_ece options{};
  require(
      IWARP_VERB((Verbs{verbs.handle, "IBVERBS_1.10"}), ibv_query_ece)(qp, &options) == EOPNOTSUPP,
      "ECE is not refused");
  const Card other = peer.exchange(end.card_of(qp));
  end.connect(qp, other, settings);
  peer.meet();

  // Data goes by a Write whose immediate data takes an empty receive.
  if (peer.is_client) {
    End::post(qp, one_sided(IBV_WR_RDMA_WRITE, other, 0, 0), {end.put(0, "first ")});
    End::post(qp, one_sided(IBV_WR_RDMA_WRITE_WITH_IMM, other, 6), {end.put(6, "second")});
    end.complete(IBV_WC_RDMA_WRITE);
    return;
  }
  End::receive(qp, {});
  end.complete(IBV_WC_RECV_RDMA_WITH_IMM);
  require(end.holds(0, "first second"), "the data is wrong");

  // The receiver flushes by reading a byte through a queue pair that is connected to itself.
  ibv_qp* flush = end.new_queue_pair(settings);
  end.connect(flush, end.card_of(flush), settings);
  End::post(flush, one_sided(IBV_WR_RDMA_READ, end.card_of(flush), 0), {end.slice(100, 1)});
  end.complete(IBV_WC_RDMA_READ);
  require(end.holds(100, "f"), "the flush read nothing");
}

void take_brpcs_steps(const Peer& peer) {
  End end{{load("libibverbs.so")}};
  function_in<void()>(end.verbs.handle, "ibv_event_type_str");
  ibv_device_attr device{};
  require(IWARP_VERB(end.verbs, ibv_query_device)(end.context, &device) == 0, "ibv_query_device");

  // It takes the last GID that is in use.
  for (int index = 0; index < end.port.gid_tbl_len; ++index) {
    if (end.gid(index).global.interface_id != 0) end.gid_index = index;
  }

  // Its event loop reads the device's events until there are none.
  ibv_async_event event{};
  require(::fcntl(end.context->async_fd, F_SETFL, O_NONBLOCK) == 0 &&
              IWARP_VERB(end.verbs, ibv_get_async_event)(end.context, &event) != 0 &&
              errno == EAGAIN,
          "events block");

  // It keeps its own window, so it allows neither Reads nor a missing receive.
  const Settings settings{.sizes = {128, 128, static_cast<std::uint32_t>(device.max_sge), 1},
                          .access = IBV_ACCESS_REMOTE_WRITE,
                          .mtu = IBV_MTU_1024,
                          .timeout = 14};
  ibv_qp* qp = end.new_queue_pair(settings);
  End::receive(qp, {end.slice(100, 100)});
  require(ibv_req_notify_cq(end.cq, 1) == 0, "ibv_req_notify_cq");
  end.connect(qp, peer.exchange(end.card_of(qp)), settings);
  peer.meet();

  End::post(
      qp,
      {.opcode = IBV_WR_SEND_WITH_IMM, .send_flags = IBV_SEND_SOLICITED, .imm_data = htobe32(5)},
      {end.put(0, "head "), end.put(50, "body")});
  end.await_event();
  require(be32toh(end.complete(IBV_WC_RECV).imm_data) == 5 && end.holds(100, "head body"),
          "the message is wrong");
}

void take_mooncakes_steps(const Peer& peer) {
  End end{{}};
  const fs::path special = fs::path{"/dev/infiniband"} / end.context->device->dev_name;
  require(is_character_file(special) && ::access(special.c_str(), R_OK | W_OK) == 0,
          "no character device");
  require(read_file(fs::canonical(by_name(end) / "../..") / "numa_node") == "-1\n",
          "no place in the topology");

  // It likes best an IPv4 address for RoCE v2 that has a net device.
  end.gid_index = first_index(end.port.gid_tbl_len, [&](int index) {
    ibv_gid_entry entry{};
    return IWARP_VERB(end.verbs, _ibv_query_gid_ex)(end.context, 1, index, &entry, 0,
                                                    sizeof entry) == 0 &&
           entry.gid_type == IBV_GID_TYPE_ROCE_V2 && is_ipv4(entry.gid) &&
           !gid_attribute(by_name(end), "ndevs", index).empty();
  });

  const Settings settings{.sizes = {256, 256, 4, 4, 64},
                          .access = IBV_ACCESS_LOCAL_WRITE | IBV_ACCESS_REMOTE_READ |
                                    IBV_ACCESS_REMOTE_WRITE | IBV_ACCESS_REMOTE_ATOMIC,
                          .mtu = end.port.active_mtu,
                          .reads = 16,
                          .min_rnr_timer = 12,
                          .rnr_retry = 7,
                          .timeout = 14};
  // A segment of its own is reached through a queue pair that is connected to itself.
  ibv_qp* remote = end.new_queue_pair(settings);
  ibv_qp* local = end.new_queue_pair(settings);
  std::size_t offset = peer.is_client ? 1000 : 2000;
  for (const auto& [qp, card] :
       {std::pair{remote, peer.exchange(end.card_of(remote))}, {local, end.card_of(local)}}) {
    end.connect(qp, card, settings);
    peer.meet();
    offset += 200;
    End::post(qp, one_sided(IBV_WR_RDMA_WRITE, card, offset), {end.put(0, "cache")});
    end.complete(IBV_WC_RDMA_WRITE);
    End::post(qp, one_sided(IBV_WR_RDMA_READ, card, offset), {end.slice(offset + 100, 5)});
    end.complete(IBV_WC_RDMA_READ);
    require(end.holds(offset + 100, "cache"), "it read back something else");
  }
}

void take_3fss_steps(const Peer& peer) {
  // It maps each port to a net device before it calls any verb.
  const fs::path listed = fs::directory_iterator{"/sys/class/infiniband"} -> path();
  const fs::path first_port = fs::directory_iterator{listed / "ports"} -> path();
  const fs::directory_entry net = *fs::directory_iterator{first_port / "net"};
  require(net.is_directory() && ::if_nametoindex(net.path().filename().c_str()) != 0,
          "no net device");

  End end{{}};
  require(by_name(end) == listed, "another device is listed");
  end.gid_index = first_index(32, [&](int index) {
    return is_routable(end.gid(index)) &&
           gid_attribute(end.context->device->ibdev_path, "types", index).starts_with("RoCE v2");
  });

  const Settings settings{.sizes = {256, 64, 16, 1},
                          .access = IBV_ACCESS_REMOTE_WRITE | IBV_ACCESS_REMOTE_READ,
                          .mtu = end.port.active_mtu,
                          .reads = 16,
                          .min_rnr_timer = 1,
                          .timeout = 14};
  ibv_qp* qp = end.new_queue_pair(settings);
  require(ibv_req_notify_cq(end.cq, 0) == 0, "ibv_req_notify_cq");
  End::receive(qp, {end.slice(100, 100)});
  end.put(0, peer.is_client ? "chunk" : "");
  const Card other = peer.exchange(end.card_of(qp));
  end.connect(qp, other, settings);
  peer.meet();

  // The client proves the connection with an empty Send, and the server then reads its data.
  if (peer.is_client) {
    End::post(qp, {.opcode = IBV_WR_SEND_WITH_IMM, .send_flags = IBV_SEND_SIGNALED}, {});
    end.await_event();
    end.complete(IBV_WC_SEND);
    return;
  }
  end.await_event();
  require(end.complete(IBV_WC_RECV).byte_len == 0, "the first message is not empty");
  End::post(qp, one_sided(IBV_WR_RDMA_READ, other, 0), {end.slice(200, 2), end.slice(300, 3)});
  end.complete(IBV_WC_RDMA_READ);
  require(end.holds(200, "ch") && end.holds(300, "unk"), "the data is wrong");
}

TEST(Steps, OfNccl) { EXPECT_TRUE(works_on_both_ends(take_nccls_steps)); }
TEST(Steps, OfBrpc) { EXPECT_TRUE(works_on_both_ends(take_brpcs_steps)); }
TEST(Steps, OfMooncake) { EXPECT_TRUE(works_on_both_ends(take_mooncakes_steps)); }
TEST(Steps, Of3fs) { EXPECT_TRUE(works_on_both_ends(take_3fss_steps)); }

}  // namespace
}  // namespace iwarp::test
