#pragma once

#include <gmock/gmock.h>
#include <infiniband/verbs.h>

#include <filesystem>

namespace iwarp::test {

class OpenedDevice : public testing::Test {
 protected:
  ~OpenedDevice() override {
    ibv_close_device(context);
    ibv_free_device_list(list);
  }

  ibv_device** list = ibv_get_device_list(nullptr);
  ibv_context* context = ibv_open_device(*list);
  const std::string name = context->device->name;
  const std::filesystem::path device = context->device->ibdev_path;
  const std::filesystem::path port = device / "ports/1";
};

}  // namespace iwarp::test
