// What the verbs answer, spelt as Linux spells it in sysfs. Each ends with a newline.
#pragma once

#include <infiniband/verbs.h>

#include <cstdint>
#include <string>

namespace iwarp::dropin::sysfs {

std::string in_decimal(std::uint64_t number);
std::string in_hex(std::uint64_t number, int least_digits = 1);
std::string guid_text(__be64 guid);
std::string gid_text(const ibv_gid& gid);
std::string gid_type_text(std::uint32_t type);
std::string node_type_text(ibv_node_type type);

std::string state_text(const ibv_port_attr& port);
std::string physical_state_text(const ibv_port_attr& port);
std::string rate_text(const ibv_port_attr& port);
std::string link_layer_text(const ibv_port_attr& port);

}  // namespace iwarp::dropin::sysfs
