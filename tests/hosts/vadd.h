// A device with the vadd kernel, and sets of buffers for it whose results are checked.
#pragma once

#include <xrt/xrt_bo.h>
#include <xrt/xrt_kernel.h>

#include "tests/hosts/host.h"

struct Vadd {
  explicit Vadd(unsigned index = 0, const std::string& name = "vadd")
      : device(index), uuid(device.load_xclbin(xclbin_path)), kernel(device, uuid, name) {}
  xrt::device device;
  xrt::uuid uuid;
  xrt::kernel kernel;
};

struct BufferSet {
  explicit BufferSet(Vadd& vadd, int count = static_cast<int>(option("elements", 65536)))
      : elements(count),
        a(vadd.device, elements * sizeof(int), vadd.kernel.group_id(0)),
        b(vadd.device, elements * sizeof(int), vadd.kernel.group_id(1)),
        sum(vadd.device, elements * sizeof(int), vadd.kernel.group_id(2)),
        run(vadd.kernel) {
    run.set_arg(0, a);
    run.set_arg(1, b);
    run.set_arg(2, sum);
    run.set_arg(3, elements);
  }

  void upload(int value) {
    a_values[0] = a_values[elements - 1] = value;
    b_values[0] = b_values[elements - 1] = 2 * value;
    a.sync(XCL_BO_SYNC_BO_TO_DEVICE);
    b.sync(XCL_BO_SYNC_BO_TO_DEVICE);
  }

  void download(int value) {
    sum.sync(XCL_BO_SYNC_BO_FROM_DEVICE);
    REQUIRE(sums[0] == 3 * value && sums[elements - 1] == 3 * value);
  }

  void pass(int value) {
    upload(value);
    run.start();
    REQUIRE(run.wait() == ERT_CMD_STATE_COMPLETED);
    download(value);
  }

  int elements;
  xrt::bo a, b, sum;
  xrt::run run;
  int* a_values = a.map<int*>();
  int* b_values = b.map<int*>();
  const int* sums = sum.map<int*>();
};
