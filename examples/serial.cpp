// Adds vectors chunk by chunk: upload, run, download. No transfer hides behind compute.
// Usage: serial XCLBIN
#include <xrt/xrt_bo.h>
#include <xrt/xrt_kernel.h>

#include <algorithm>
#include <iostream>

int main(int argc, char** argv) {
  constexpr int kChunks = 24;
  constexpr int kElements = 256 * 1024;
  constexpr size_t kBytes = kElements * sizeof(int);
  if (argc != 2) {
    std::cerr << "usage: serial XCLBIN\n";
    return 2;
  }

  xrt::device device(0);
  xrt::kernel vadd(device, device.load_xclbin(argv[1]), "vadd");
  xrt::bo a(device, kBytes, vadd.group_id(0));
  xrt::bo b(device, kBytes, vadd.group_id(1));
  xrt::bo sum(device, kBytes, vadd.group_id(2));
  int* a_values = a.map<int*>();
  int* b_values = b.map<int*>();
  const int* sums = sum.map<int*>();

  int wrong = 0;
  for (int chunk = 0; chunk < kChunks; ++chunk) {
    std::fill_n(a_values, kElements, chunk);
    std::fill_n(b_values, kElements, 2 * chunk);
    a.sync(XCL_BO_SYNC_BO_TO_DEVICE);
    b.sync(XCL_BO_SYNC_BO_TO_DEVICE);
    xrt::run run = vadd(a, b, sum, kElements);
    run.wait();
    sum.sync(XCL_BO_SYNC_BO_FROM_DEVICE);
    wrong += sums[0] != 3 * chunk || sums[kElements - 1] != 3 * chunk;
  }
  std::cout << (wrong == 0 ? "results are right\n" : "results are WRONG\n");
  return wrong == 0 ? 0 : 1;
}
