// Hosts of the Ryzen AI NPU, in the shapes of mlir-aie's. Only `scripts/test --xrt-latest` has the headers
// for them. The ELF flows read instructions.elf from the current folder.
#include <xrt/experimental/xrt_elf.h>
#include <xrt/experimental/xrt_ext.h>
#include <xrt/experimental/xrt_kernel.h>
#include <xrt/experimental/xrt_module.h>
#include <xrt/xrt_bo.h>
#include <xrt/xrt_hw_context.h>
#include <xrt/xrt_kernel.h>

#include <vector>

#include "tests/hosts/host.h"

namespace {

constexpr size_t kBytes = 4096;
constexpr uint64_t kOpcode = 3;

xrt::uuid registered(xrt::device& device) { return device.register_xclbin(xrt::xclbin(xclbin_path)); }

struct Job {
  Job(const xrt::device& device, xrt::kernel opened)
      : kernel(std::move(opened)),
        instructions(device, 1024, xrt::bo::flags::cacheable, kernel.group_id(1)),
        a(device, kBytes, xrt::bo::flags::host_only, kernel.group_id(3)),
        b(device, kBytes, xrt::bo::flags::host_only, kernel.group_id(4)),
        out(device, kBytes, xrt::bo::flags::host_only, kernel.group_id(5)) {
    instructions.map<uint32_t*>()[0] = option("run_us", 2000);
    instructions.sync(XCL_BO_SYNC_BO_TO_DEVICE);
  }

  xrt::run prepare() {
    xrt::run run(kernel);
    run.set_arg(0, kOpcode);
    run.set_arg(1, instructions);
    run.set_arg(2, 1);
    run.set_arg(3, a);
    run.set_arg(4, b);
    run.set_arg(5, out);
    return run;
  }

  xrt::run start() { return kernel(kOpcode, instructions, 1, a, b, out); }

  xrt::kernel kernel;
  xrt::bo instructions, a, b, out;
};

// Each iteration starts a run of every job in turn, `depth` times over, and then waits for them all.
void loop(std::vector<Job> jobs) {
  for (int i = 0; i < option("iterations", 3); ++i) {
    for (Job& job : jobs)
      for (xrt::bo* input : {&job.a, &job.b}) input->sync(XCL_BO_SYNC_BO_TO_DEVICE);
    std::vector<xrt::run> runs;
    for (int queued = 0; queued < option("depth", 2); ++queued)
      for (Job& job : jobs) runs.push_back(job.start());
    for (xrt::run& run : runs) REQUIRE(run.wait() == ERT_CMD_STATE_COMPLETED);
    for (Job& job : jobs) job.out.sync(XCL_BO_SYNC_BO_FROM_DEVICE);
  }
}

void usual() {
  xrt::device device(0);
  loop({{device, {xrt::hw_context(device, registered(device)), "MLIR_AIE"}}});
}

void without_context() {
  xrt::device device(0);
  loop({{device, {device, registered(device), "MLIR_AIE"}}});
}

void two_kernels() {
  xrt::device device(0);
  const xrt::hw_context context(device, registered(device));
  loop({{device, {context, "MLIR_AIE"}}, {device, {context, "SECOND"}}});
}

void two_contexts() {
  xrt::device device(0);
  const xrt::uuid uuid = registered(device);
  loop({{device, {xrt::hw_context(device, uuid), "MLIR_AIE"}},
        {device, {xrt::hw_context(device, uuid), "MLIR_AIE"}}});
}

void runlist() {
  xrt::device device(0);
  const xrt::hw_context context(device, registered(device));
  Job job(device, {context, "MLIR_AIE"});
  xrt::runlist list(context);
  for (int i = 0; i < 4; ++i) list.add(job.prepare());
  for (int i = 0; i < 3; ++i) {
    list.execute();
    sleep_us(option("late_us", 0));
    while (option("polls", 0) != 0 && list.poll() == 0) sleep_us(100);
    list.wait();
  }
}

template <class... Leading>
void elf_loop(const xrt::device& device, xrt::kernel kernel, Leading... leading) {
  xrt::bo a = xrt::ext::bo(device, kBytes), b = xrt::ext::bo(device, kBytes),
          out = xrt::ext::bo(device, kBytes);
  for (int i = 0; i < 3; ++i) {
    a.sync(XCL_BO_SYNC_BO_TO_DEVICE);
    xrt::run runs[] = {kernel(leading..., a, b, out), kernel(leading..., a, b, out)};
    for (xrt::run& run : runs) run.wait2();
    out.sync(XCL_BO_SYNC_BO_FROM_DEVICE);
  }
}

void module() {
  xrt::device device(0);
  const xrt::hw_context context(device, registered(device));
  const xrt::elf elf(std::string("instructions.elf"));
  elf_loop(device, xrt::ext::kernel(context, xrt::module(elf), "MLIR_AIE"), kOpcode, 0, 0);
}

void whole_elf() {
  const xrt::device device(0);
  const xrt::hw_context context(device, xrt::elf(std::string("instructions.elf")));
  elf_loop(device, xrt::ext::kernel(context, "main:sequence"));
}

void added_config() {
  const xrt::device device(0);
  xrt::hw_context context(device, xrt::hw_context::cfg_param_type{}, xrt::hw_context::access_mode::shared);
  context.add_config(xrt::elf(std::string("instructions.elf")));
  elf_loop(device, xrt::ext::kernel(context, "main"));
}

}  // namespace

int main(int argc, char** argv) {
  return run_scenario(argc, argv,
                      {{"usual", usual},
                       {"without_context", without_context},
                       {"two_kernels", two_kernels},
                       {"two_contexts", two_contexts},
                       {"runlist", runlist},
                       {"module", module},
                       {"whole_elf", whole_elf},
                       {"added_config", added_config}});
}
