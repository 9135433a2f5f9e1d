// A host that uses what XRT has gained since 2.13. Only `scripts/test --xrt-latest` has the headers for it.
#include <xrt/experimental/xrt_ext.h>
#include <xrt/experimental/xrt_kernel.h>
#include <xrt/xrt_bo.h>
#include <xrt/xrt_hw_context.h>
#include <xrt/xrt_kernel.h>

#include "tests/hosts/host.h"

namespace {

constexpr int kElements = 1024;
constexpr size_t kBytes = kElements * sizeof(int);

struct Design {
  xrt::device device{0};
  xrt::hw_context context{device, device.register_xclbin(xrt::xclbin(xclbin_path))};
  xrt::kernel vadd{context, "vadd"};
};

struct Pass {
  Pass(Design& design, int value)
      : expected(3 * value),
        a(design.context, kBytes, design.vadd.group_id(0)),
        b(design.device, kBytes, xrt::bo::flags::normal, design.vadd.group_id(1)),
        whole(design.context, 2 * kBytes, xrt::bo::flags::normal, design.vadd.group_id(2)),
        sum(whole, kBytes, kBytes),
        run(design.vadd) {
    a.write(&value, sizeof value, 0);
    b.map<int*>()[0] = 2 * value;
    a.sync(XCL_BO_SYNC_BO_TO_DEVICE);
    b.sync(XCL_BO_SYNC_BO_TO_DEVICE, kBytes / 2, 0);
    run.set_arg(0, a);
    run.set_arg(1, b);
    run.set_arg(2, sum);
    run.set_arg(3, kElements);
  }

  void check() {
    sum.sync(XCL_BO_SYNC_BO_FROM_DEVICE);
    REQUIRE(sum.map<int*>()[0] == expected);
  }

  int expected;
  xrt::bo a, b, whole, sum;
  xrt::run run;
};

void context() {
  Design design;
  for (int i = 1; i <= 3; ++i) {
    Pass pass(design, i);
    for (int again = 0; again < 2; ++again) {
      pass.run.start();
      pass.run.wait2();
    }
    pass.check();
  }
}

// The kernel makes a context of its own, which is what loads the xclbin.
void registered() {
  xrt::device device(0);
  xrt::kernel vadd(device, device.register_xclbin(xrt::xclbin(xclbin_path)), "vadd");
  xrt::bo in(device, kBytes, vadd.group_id(0)), out(device, kBytes, vadd.group_id(2));
  in.map<int*>()[0] = 1;
  in.sync(XCL_BO_SYNC_BO_TO_DEVICE);
  for (int i = 0; i < 6; ++i) vadd(in, in, out, kElements).wait2();
  out.sync(XCL_BO_SYNC_BO_FROM_DEVICE);
  REQUIRE(out.map<int*>()[0] == 2);
}

void device_only() {
  Design design;
  xrt::bo in(design.device, kBytes, xrt::bo::flags::device_only, design.vadd.group_id(0));
  xrt::bo out(design.device, kBytes, xrt::bo::flags::device_only, design.vadd.group_id(2));
  int values[2] = {1, 2};
  in.write(values, sizeof values, 16);
  design.vadd(in, in, out, kElements).wait2();
  out.read(values, sizeof(int), 20);
  REQUIRE(values[0] == 4);
}

void runlist() {
  Design design;
  Pass passes[] = {{design, 1}, {design, 2}, {design, 3}};
  xrt::runlist list(design.context);
  for (Pass& pass : passes) list.add(pass.run);
  for (int again = 0; again < 2; ++again) {
    list.execute();
    list.wait();
  }
  for (Pass& pass : passes) pass.check();
}

}  // namespace

int main(int argc, char** argv) {
  return run_scenario(
      argc, argv,
      {{"context", context}, {"runlist", runlist}, {"registered", registered}, {"device_only", device_only}});
}
