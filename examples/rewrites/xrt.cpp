// The rewrite for each kind of finding, in XRT's C++ API: rewrites_xrt XCLBIN
// A report shows the lines between a list of kinds in brackets and the next end mark.
#include <xrt/xrt_bo.h>
#include <xrt/xrt_kernel.h>

#include <algorithm>
#include <atomic>
#include <thread>
#include <vector>

#include "check.h"

namespace {

// What the rewrites take as given. `in`, `out` and `run` have a set for each item.
struct Host {
  explicit Host(const char* path) : xclbin(path) {
    for (int i = 0; i < count; ++i) {
      in.push_back(buffer(bytes));
      out.push_back(buffer(bytes));
    }
  }
  xrt::bo buffer(size_t size) { return xrt::bo(device, size, kernel.group_id(0)); }

  std::string xclbin;
  xrt::device device{0};
  xrt::uuid uuid = device.load_xclbin(xclbin);
  xrt::kernel kernel{device, uuid, "copy"};
  std::vector<xrt::kernel> cu{{device, uuid, "copy:{copy_1}"}, {device, uuid, "copy:{copy_2}"}};
  std::vector<xrt::bo> in, out;
  std::vector<xrt::run> run = std::vector<xrt::run>(count);
};

void fill(int* numbers, int item) { fill_item(numbers, item); }
void fill(xrt::bo& buffer, int item) { fill_item(buffer.map<int*>(), item); }
void use(const int* numbers, int item) { use_item(numbers, item); }
void use(xrt::bo& buffer, int item) { use_item(buffer.map<int*>(), item); }

struct Rewrites : Host {
  using Host::Host;

  void pipeline() {
    // [serial_loop shallow_pipeline]
    const int sets = 2;  // each has its own in[s], out[s] and run[s]
    for (int i = 0; i < count + sets; ++i) {
      const int s = i % sets;
      if (i >= sets) {  // finish the iteration that had this set
        run[s].wait(); out[s].sync(XCL_BO_SYNC_BO_FROM_DEVICE); use(out[s], i - sets);
      }
      if (i >= count) continue;
      fill(in[s], i); in[s].sync(XCL_BO_SYNC_BO_TO_DEVICE);
      run[s] = kernel(in[s], out[s], n);
    }
    // [end]
  }

  void thread_for_each_set() {
    // [blocking_transfers]
    const int sets = 2;  // each has its own thread, so fill() and use() run in parallel
    std::vector<std::thread> threads(sets);
    for (int s = 0; s < sets; ++s) threads[s] = std::thread([&, s] {
      for (int i = s; i < count; i += sets) {
        fill(in[s], i); in[s].sync(XCL_BO_SYNC_BO_TO_DEVICE);
        kernel(in[s], out[s], n).wait();
        out[s].sync(XCL_BO_SYNC_BO_FROM_DEVICE); use(out[s], i);
      }
    });
    for (std::thread& thread : threads) thread.join();
    // [end]
  }

  void start_after_each_upload() {
    for (int i = 0; i < count; ++i) fill(in[i], i);
    // [separate_phases]
    for (int i = 0; i < count; ++i) {
      in[i].sync(XCL_BO_SYNC_BO_TO_DEVICE);
      run[i] = kernel(in[i], out[i], n);  // it runs during the next upload
    }
    for (int i = 0; i < count; ++i) {
      run[i].wait();
      out[i].sync(XCL_BO_SYNC_BO_FROM_DEVICE);
    }
    // [end]
    for (int i = 0; i < count; ++i) use(out[i], i);
  }

  void in_chunks() {
    xrt::bo in = buffer(count * bytes), out = buffer(in.size());
    for (int i = 0; i < count; ++i) fill(in.map<int*>() + i * n, i);
    // [single_pass]
    const size_t chunks = 8, step = ((in.size() - 1) / chunks / 4096 + 1) * 4096;
    std::vector<std::pair<xrt::run, xrt::bo>> started;
    for (size_t at = 0; at < in.size(); at += step) {
      xrt::bo part(in, std::min(step, in.size() - at), at), result(out, part.size(), at);
      part.sync(XCL_BO_SYNC_BO_TO_DEVICE);
      started.emplace_back(kernel(part, result, int(part.size() / sizeof(int))), result);
    }
    for (auto& [run, result] : started) {
      run.wait(); result.sync(XCL_BO_SYNC_BO_FROM_DEVICE);
    }
    // [end]
    for (int i = 0; i < count; ++i) use(out.map<int*>() + i * n, i);
  }

  void start_all_then_collect() {
    // [taking_turns]
    for (int k = 0; k < cus; ++k) {  // start every CU or card, each on its own buffers
      fill(in[k], k); in[k].sync(XCL_BO_SYNC_BO_TO_DEVICE);
      run[k] = cu[k](in[k], out[k], n);
    }
    for (int k = 0; k < cus; ++k) {  // and only then wait
      run[k].wait();
      out[k].sync(XCL_BO_SYNC_BO_FROM_DEVICE); use(out[k], k);
    }
    // [end]
  }

  void in_batches() {
    xrt::bo in = buffer(count * bytes), out = buffer(in.size());
    // [small_transfers launch_bound]
    const int batch = 16;  // in and out hold this many items of n numbers
    for (int first = 0; first < count; first += batch) {
      const int items = std::min(batch, count - first);
      for (int j = 0; j < items; ++j) fill(in.map<int*>() + j * n, first + j);
      in.sync(XCL_BO_SYNC_BO_TO_DEVICE, items * n * sizeof(int), 0);
      kernel(in, out, items * n).wait();
      out.sync(XCL_BO_SYNC_BO_FROM_DEVICE, items * n * sizeof(int), 0);
      for (int j = 0; j < items; ++j) use(out.map<int*>() + j * n, first + j);
    }
    // [end]
  }

  void on_every_cu() {
    // [unused_cus uneven_cus]
    // cu[k] is opened as "kernel:{cu_name}"; in[k] and out[k] are in that CU's banks.
    for (int i = 0; i < count + cus; ++i) {
      const int k = i % cus;
      if (i >= cus) {  // finish this CU's last iteration
        run[k].wait(); out[k].sync(XCL_BO_SYNC_BO_FROM_DEVICE); use(out[k], i - cus);
      }
      if (i >= count) continue;
      fill(in[k], i); in[k].sync(XCL_BO_SYNC_BO_TO_DEVICE);
      run[k] = cu[k](in[k], out[k], n);
    }
    // [end]
  }

  void on_the_cu_that_is_free() {
    // [slow_cu]
    std::atomic<int> next{0};  // a CU takes more when it is free, so a slow one takes less
    std::vector<std::thread> threads(cus);  // fill() and use() run in parallel
    for (int k = 0; k < cus; ++k) threads[k] = std::thread([&, k] {
      for (int i = next++; i < count; i = next++) {
        fill(in[k], i); in[k].sync(XCL_BO_SYNC_BO_TO_DEVICE);
        cu[k](in[k], out[k], n).wait();
        out[k].sync(XCL_BO_SYNC_BO_FROM_DEVICE); use(out[k], i);
      }
    });
    for (std::thread& thread : threads) thread.join();
    // [end]
  }

  void allocate_once() {
    // [allocation_in_loop]
    xrt::bo in(device, bytes, kernel.group_id(0));  // once, as large as the largest item
    xrt::bo out(device, bytes, kernel.group_id(1));
    for (int i = 0; i < count; ++i) {
      fill(in, i); in.sync(XCL_BO_SYNC_BO_TO_DEVICE);
      kernel(in, out, n).wait();
      out.sync(XCL_BO_SYNC_BO_FROM_DEVICE); use(out, i);
    }
    // [end]
  }

  void set_up_once() {
    xrt::bo in = buffer(bytes), out = buffer(bytes);
    // [setup_in_loop load_in_loop]
    const xrt::uuid uuid = device.load_xclbin(xclbin);  // once, with all the kernels
    xrt::kernel kernel(device, uuid, "copy");           // once
    for (int i = 0; i < count; ++i) {
      fill(in, i); in.sync(XCL_BO_SYNC_BO_TO_DEVICE);
      kernel(in, out, n).wait();
      out.sync(XCL_BO_SYNC_BO_FROM_DEVICE); use(out, i);
    }
    // [end]
  }

  void buffer_for_registers() {
    xrt::bo out = buffer(bytes);
    std::vector<int> values(n);
    fill(values.data(), 0);
    // [register_traffic]
    // In the kernel, the table becomes a pointer on an m_axi port.
    xrt::bo table(device, bytes, kernel.group_id(0));
    table.write(values.data());  // in place of a write_register() for each word
    table.sync(XCL_BO_SYNC_BO_TO_DEVICE);
    kernel(table, out, n).wait();
    // [end]
    out.sync(XCL_BO_SYNC_BO_FROM_DEVICE);
    use(out, 0);
  }

  void aligned() {
    xrt::bo out = buffer(bytes);
    // [unaligned_pointer pageable_memory]
    xrt::bo in(device, bytes, kernel.group_id(0));  // no pointer: XRT's memory is aligned
    int* data = in.map<int*>();                     // in place of your own array
    fill(data, 0);
    in.sync(XCL_BO_SYNC_BO_TO_DEVICE);
    // [end]
    kernel(in, out, n).wait();
    out.sync(XCL_BO_SYNC_BO_FROM_DEVICE);
    use(out, 0);
  }

  void move_only_what_is_needed() {
    xrt::bo in = buffer(bytes), out = buffer(bytes);
    // [unused_upload unwritten_download]
    fill(in, 0);
    in.sync(XCL_BO_SYNC_BO_TO_DEVICE);     // only what the kernel reads, once it is filled
    kernel(in, out, n).wait();
    out.sync(XCL_BO_SYNC_BO_FROM_DEVICE);  // only what the kernel wrote
    // [end]
    use(out, 0);
  }

  void wait_without_polling() {
    xrt::bo in = buffer(bytes), out = buffer(bytes);
    fill(in, 0); in.sync(XCL_BO_SYNC_BO_TO_DEVICE);
    // [slow_polling]
    xrt::run run = kernel(in, out, n);
    run.wait();  // in place of the loop round state(); it also takes a timeout
    out.sync(XCL_BO_SYNC_BO_FROM_DEVICE);
    // [end]
    use(out, 0);
  }

  void upload_once() {
    xrt::kernel kernel(device, uuid, "vadd");
    xrt::bo in = buffer(bytes), out = buffer(bytes), weights = buffer(bytes);
    std::fill_n(weights.map<int*>(), n, weight);
    // [unchanged_upload]
    weights.sync(XCL_BO_SYNC_BO_TO_DEVICE);  // once, and again only after a change
    for (int i = 0; i < count; ++i) {
      fill(in, i); in.sync(XCL_BO_SYNC_BO_TO_DEVICE);
      kernel(in, weights, out, n).wait();
      out.sync(XCL_BO_SYNC_BO_FROM_DEVICE); use(out, i);
    }
    // [end]
  }

  void stay_on_the_device() {
    xrt::kernel &first = cu[0], &second = cu[1];
    xrt::bo in = buffer(bytes), middle = buffer(bytes), out = buffer(bytes);
    fill(in, 0);
    // [round_trip]
    in.sync(XCL_BO_SYNC_BO_TO_DEVICE);
    first(in, middle, n).wait();
    second(middle, out, n).wait();  // middle stays on the device: no sync either way
    out.sync(XCL_BO_SYNC_BO_FROM_DEVICE);
    // [end]
    use(out, 0);
  }

  void sync_a_part() {
    xrt::bo in = buffer(count * bytes), out = buffer(in.size());
    // [cache_syncs]
    fill(in, 0);  // the first n numbers of a larger buffer
    in.sync(XCL_BO_SYNC_BO_TO_DEVICE, n * sizeof(int), 0);  // only the bytes that changed
    kernel(in, out, n).wait();
    out.sync(XCL_BO_SYNC_BO_FROM_DEVICE, n * sizeof(int), 0);  // only those that you read
    // [end]
    use(out, 0);
  }
};

Rewrites* host;

template <void (Rewrites::*kRewrite)()>
void check(int items, int kernels_add = 0) {
  ::check([] { (host->*kRewrite)(); }, items, kernels_add);
}

}  // namespace

int main(int argc, char** argv) {
  require(argc == 2, "the one argument is an xclbin");
  Rewrites rewrites(argv[1]);
  host = &rewrites;
  check<&Rewrites::pipeline>(count);
  check<&Rewrites::thread_for_each_set>(count);
  check<&Rewrites::start_after_each_upload>(count);
  check<&Rewrites::in_chunks>(count);
  check<&Rewrites::start_all_then_collect>(cus);
  check<&Rewrites::in_batches>(count);
  check<&Rewrites::on_every_cu>(count);
  check<&Rewrites::on_the_cu_that_is_free>(count);
  check<&Rewrites::allocate_once>(count);
  check<&Rewrites::set_up_once>(count);
  check<&Rewrites::buffer_for_registers>(1);
  check<&Rewrites::aligned>(1);
  check<&Rewrites::move_only_what_is_needed>(1);
  check<&Rewrites::wait_without_polling>(1);
  check<&Rewrites::upload_once>(count, weight);
  check<&Rewrites::stay_on_the_device>(1);
  check<&Rewrites::sync_a_part>(1);
  printf("%d rewrites are right\n", rewrite_number);
}
