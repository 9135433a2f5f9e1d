// The same work as serial.cpp on two sets of buffers: one is moved while the kernel works on the other.
// Usage: double_buffered XCLBIN
#include <xferprof/annotate.h>
#include <xrt/xrt_bo.h>
#include <xrt/xrt_kernel.h>

#include <algorithm>
#include <iostream>

constexpr int kChunks = 24;
constexpr int kElements = 256 * 1024;
constexpr size_t kBytes = kElements * sizeof(int);

struct BufferSet {
  BufferSet(const xrt::device& device, const xrt::kernel& vadd)
      : a(device, kBytes, vadd.group_id(0)),
        b(device, kBytes, vadd.group_id(1)),
        sum(device, kBytes, vadd.group_id(2)) {
    xferprof::name_buffer(sum, "sum");  // names and regions are optional
  }
  xrt::bo a, b, sum;
  int* a_values = a.map<int*>();
  int* b_values = b.map<int*>();
  const int* sums = sum.map<int*>();
  xrt::run run;
};

int main(int argc, char** argv) {
  if (argc != 2) {
    std::cerr << "usage: double_buffered XCLBIN\n";
    return 2;
  }

  xrt::device device(0);
  xrt::kernel vadd(device, device.load_xclbin(argv[1]), "vadd");
  BufferSet sets[] = {{device, vadd}, {device, vadd}};

  int wrong = 0;
  const xferprof::Range range("pipeline");
  for (int chunk = 0; chunk < kChunks + 2; ++chunk) {
    BufferSet& set = sets[chunk % 2];
    if (const int earlier = chunk - 2; earlier >= 0) {
      set.run.wait();
      set.sum.sync(XCL_BO_SYNC_BO_FROM_DEVICE);
      wrong += set.sums[0] != 3 * earlier || set.sums[kElements - 1] != 3 * earlier;
    }
    if (chunk < kChunks) {
      std::fill_n(set.a_values, kElements, chunk);
      std::fill_n(set.b_values, kElements, 2 * chunk);
      set.a.sync(XCL_BO_SYNC_BO_TO_DEVICE);
      set.b.sync(XCL_BO_SYNC_BO_TO_DEVICE);
      set.run = vadd(set.a, set.b, set.sum, kElements);
    }
  }
  std::cout << (wrong == 0 ? "results are right\n" : "results are WRONG\n");
  return wrong == 0 ? 0 : 1;
}
