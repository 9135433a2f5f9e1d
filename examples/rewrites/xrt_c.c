// The rewrite for each kind of finding, in XRT's C API: rewrites_xrt_c XCLBIN
// A report shows the lines between a list of kinds in brackets and the next end mark.
#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>
#include <xrt/xrt_bo.h>
#include <xrt/xrt_kernel.h>

#include "check.h"

// What the rewrites take as given. There is a set for each item, whose run has its arguments. The first sets'
// runs are each on a CU of their own.
static const char* xclbin;
static xrtDeviceHandle device;
static xuid_t uuid;
static xrtKernelHandle kernel, cu[cus];
static xrtBufferHandle in[count], out[count];
static xrtRunHandle run[count];

// XRT crashes at exit if a buffer was never freed.
static xrtBufferHandle allocated[4 * count];
static int allocations;

static xrtBufferHandle buffer(size_t size) {
  return allocated[allocations++] = xrtBOAlloc(device, size, 0, xrtKernelArgGroupId(kernel, 0));
}
static void fill(void* numbers, int item) { fill_item(numbers, item); }
static void use(const void* numbers, int item) { use_item(numbers, item); }

static void on_threads(void* (*work)(void*), int threads) {
  pthread_t thread[count];
  for (intptr_t i = 0; i < threads; ++i) pthread_create(&thread[i], NULL, work, (void*)i);
  for (int i = 0; i < threads; ++i) pthread_join(thread[i], NULL);
}

// The rest of a pass, for a rewrite that shows only its beginning.
static void finish(xrtRunHandle run, xrtBufferHandle out) {
  xrtRunWait(run);
  xrtRunClose(run);
  xrtBOSync(out, XCL_BO_SYNC_BO_FROM_DEVICE, bytes, 0);
  use(xrtBOMap(out), 0);
}

static void pipeline(void) {
  // [serial_loop shallow_pipeline]
  const int sets = 2;  // each has its own in[s], out[s], and run[s] with those arguments
  for (int i = 0, s = 0; i < count + sets; s = ++i % sets) {
    if (i >= sets) {  // finish the iteration that had this set
      xrtRunWait(run[s]); xrtBOSync(out[s], XCL_BO_SYNC_BO_FROM_DEVICE, bytes, 0);
      use(xrtBOMap(out[s]), i - sets);
    }
    if (i >= count) continue;
    fill(xrtBOMap(in[s]), i); xrtBOSync(in[s], XCL_BO_SYNC_BO_TO_DEVICE, bytes, 0);
    xrtRunStart(run[s]);
  }
  // [end]
}

// [blocking_transfers]
enum { sets = 2 };  // for each: pthread_create(&thread[s], NULL, work, (void*)s)
static void* work(void* set) {  // fill() and use() run in parallel
  for (intptr_t s = (intptr_t)set, i = s; i < count; i += sets) {
    fill(xrtBOMap(in[s]), i); xrtBOSync(in[s], XCL_BO_SYNC_BO_TO_DEVICE, bytes, 0);
    xrtRunStart(run[s]); xrtRunWait(run[s]);
    xrtBOSync(out[s], XCL_BO_SYNC_BO_FROM_DEVICE, bytes, 0); use(xrtBOMap(out[s]), i);
  }
  return NULL;
}
// [end]
static void thread_for_each_set(void) { on_threads(work, sets); }

static void start_after_each_upload(void) {
  for (int i = 0; i < count; ++i) fill(xrtBOMap(in[i]), i);
  // [separate_phases]
  for (int i = 0; i < count; ++i) {
    xrtBOSync(in[i], XCL_BO_SYNC_BO_TO_DEVICE, bytes, 0);
    xrtRunStart(run[i]);  // it runs during the next upload
  }
  for (int i = 0; i < count; ++i) {
    xrtRunWait(run[i]);
    xrtBOSync(out[i], XCL_BO_SYNC_BO_FROM_DEVICE, bytes, 0);
  }
  // [end]
  for (int i = 0; i < count; ++i) use(xrtBOMap(out[i]), i);
}

static void in_chunks(void) {
  // [single_pass]
  const int chunks = 8;  // in[c], out[c] and run[c] each cover one chunk of the work
  for (int c = 0; c < chunks; ++c) {
    fill(xrtBOMap(in[c]), c);
    xrtBOSync(in[c], XCL_BO_SYNC_BO_TO_DEVICE, xrtBOSize(in[c]), 0);
    xrtRunStart(run[c]);  // it runs during the next upload
  }
  for (int c = 0; c < chunks; ++c) {
    xrtRunWait(run[c]);
    xrtBOSync(out[c], XCL_BO_SYNC_BO_FROM_DEVICE, xrtBOSize(out[c]), 0);
  }
  // [end]
  for (int c = 0; c < chunks; ++c) use(xrtBOMap(out[c]), c);
}

static void start_all_then_collect(void) {
  // [taking_turns]
  for (int k = 0; k < cus; ++k) {  // start every CU or card, each on its own buffers
    fill(xrtBOMap(in[k]), k); xrtBOSync(in[k], XCL_BO_SYNC_BO_TO_DEVICE, bytes, 0);
    xrtRunStart(run[k]);
  }
  for (int k = 0; k < cus; ++k) {  // and only then wait
    xrtRunWait(run[k]);
    xrtBOSync(out[k], XCL_BO_SYNC_BO_FROM_DEVICE, bytes, 0); use(xrtBOMap(out[k]), k);
  }
  // [end]
}

static void in_batches(void) {
  xrtBufferHandle in = buffer(count * bytes), out = buffer(count * bytes);
  // [small_transfers launch_bound]
  const int batch = 16;  // in and out hold this many items of n numbers
  for (int first = 0; first < count; first += batch) {
    const int items = count - first < batch ? count - first : batch;
    for (int j = 0; j < items; ++j) fill((int*)xrtBOMap(in) + j * n, first + j);
    xrtBOSync(in, XCL_BO_SYNC_BO_TO_DEVICE, items * n * sizeof(int), 0);
    xrtRunHandle run = xrtKernelRun(kernel, in, out, items * n);
    xrtRunWait(run); xrtRunClose(run);
    xrtBOSync(out, XCL_BO_SYNC_BO_FROM_DEVICE, items * n * sizeof(int), 0);
    for (int j = 0; j < items; ++j) use((int*)xrtBOMap(out) + j * n, first + j);
  }
  // [end]
}

static void on_every_cu(void) {
  // [unused_cus uneven_cus]
  // run[k] is of a kernel opened as "kernel:{cu_name}", with buffers in that CU's banks.
  for (int i = 0, k = 0; i < count + cus; k = ++i % cus) {
    if (i >= cus) {  // finish this CU's last iteration
      xrtRunWait(run[k]); xrtBOSync(out[k], XCL_BO_SYNC_BO_FROM_DEVICE, bytes, 0);
      use(xrtBOMap(out[k]), i - cus);
    }
    if (i >= count) continue;
    fill(xrtBOMap(in[k]), i); xrtBOSync(in[k], XCL_BO_SYNC_BO_TO_DEVICE, bytes, 0);
    xrtRunStart(run[k]);
  }
  // [end]
}

// [slow_cu]
static atomic_int next;  // a CU takes more when it is free, so a slow one takes less
// For each CU: pthread_create(&thread[k], NULL, feed, (void*)k)
static void* feed(void* number) {  // fill() and use() run in parallel
  for (intptr_t k = (intptr_t)number, i = next++; i < count; i = next++) {
    fill(xrtBOMap(in[k]), i); xrtBOSync(in[k], XCL_BO_SYNC_BO_TO_DEVICE, bytes, 0);
    xrtRunStart(run[k]); xrtRunWait(run[k]);
    xrtBOSync(out[k], XCL_BO_SYNC_BO_FROM_DEVICE, bytes, 0); use(xrtBOMap(out[k]), i);
  }
  return NULL;
}
// [end]
static void on_the_cu_that_is_free(void) { on_threads(feed, cus); }

static void allocate_once(void) {
  // [allocation_in_loop]
  // Once, as large as the largest item.
  xrtBufferHandle in = xrtBOAlloc(device, bytes, 0, xrtKernelArgGroupId(kernel, 0));
  xrtBufferHandle out = xrtBOAlloc(device, bytes, 0, xrtKernelArgGroupId(kernel, 1));
  for (int i = 0; i < count; ++i) {
    fill(xrtBOMap(in), i); xrtBOSync(in, XCL_BO_SYNC_BO_TO_DEVICE, bytes, 0);
    xrtRunHandle run = xrtKernelRun(kernel, in, out, n);
    xrtRunWait(run); xrtRunClose(run);
    xrtBOSync(out, XCL_BO_SYNC_BO_FROM_DEVICE, bytes, 0); use(xrtBOMap(out), i);
  }
  xrtBOFree(in); xrtBOFree(out);
  // [end]
}

static void set_up_once(void) {
  xrtBufferHandle in = buffer(bytes), out = buffer(bytes);
  // [setup_in_loop load_in_loop]
  xrtDeviceLoadXclbinFile(device, xclbin);  // once, with all the kernels
  xrtDeviceGetXclbinUUID(device, uuid);
  xrtKernelHandle kernel = xrtPLKernelOpen(device, uuid, "copy");  // once
  for (int i = 0; i < count; ++i) {
    fill(xrtBOMap(in), i); xrtBOSync(in, XCL_BO_SYNC_BO_TO_DEVICE, bytes, 0);
    xrtRunHandle run = xrtKernelRun(kernel, in, out, n);
    xrtRunWait(run); xrtRunClose(run);
    xrtBOSync(out, XCL_BO_SYNC_BO_FROM_DEVICE, bytes, 0); use(xrtBOMap(out), i);
  }
  xrtKernelClose(kernel);
  // [end]
}

static void buffer_for_registers(void) {
  xrtBufferHandle out = buffer(bytes);
  int values[n];
  fill(values, 0);
  // [register_traffic]
  // In the kernel, the table becomes a pointer on an m_axi port.
  xrtBufferHandle table = xrtBOAlloc(device, bytes, 0, xrtKernelArgGroupId(kernel, 0));
  xrtBOWrite(table, values, bytes, 0);  // in place of a register write for each word
  xrtBOSync(table, XCL_BO_SYNC_BO_TO_DEVICE, bytes, 0);
  xrtRunHandle run = xrtKernelRun(kernel, table, out, n);
  // [end]
  finish(run, out);
  xrtBOFree(table);
}

static void aligned(void) {
  // [unaligned_pointer pageable_memory]
  // With no pointer of yours, XRT allocates memory that is aligned.
  xrtBufferHandle in = xrtBOAlloc(device, bytes, 0, xrtKernelArgGroupId(kernel, 0));
  int* data = xrtBOMap(in);  // in place of your own array
  fill(data, 0);
  xrtBOSync(in, XCL_BO_SYNC_BO_TO_DEVICE, bytes, 0);
  // [end]
  finish(xrtKernelRun(kernel, in, out[0], n), out[0]);
  xrtBOFree(in);
}

static void move_only_what_is_needed(void) {
  xrtBufferHandle in = buffer(bytes), out = buffer(bytes);
  // [unused_upload unwritten_download]
  fill(xrtBOMap(in), 0);
  xrtBOSync(in, XCL_BO_SYNC_BO_TO_DEVICE, bytes, 0);  // only what the kernel reads
  xrtRunHandle run = xrtKernelRun(kernel, in, out, n);
  xrtRunWait(run); xrtRunClose(run);
  xrtBOSync(out, XCL_BO_SYNC_BO_FROM_DEVICE, bytes, 0);  // only what the kernel wrote
  // [end]
  use(xrtBOMap(out), 0);
}

static void wait_without_polling(void) {
  xrtBufferHandle in = buffer(bytes), out = buffer(bytes);
  fill(xrtBOMap(in), 0); xrtBOSync(in, XCL_BO_SYNC_BO_TO_DEVICE, bytes, 0);
  // [slow_polling]
  xrtRunHandle run = xrtKernelRun(kernel, in, out, n);
  xrtRunWait(run);  // in place of the loop round xrtRunState
  xrtBOSync(out, XCL_BO_SYNC_BO_FROM_DEVICE, bytes, 0);
  // [end]
  xrtRunClose(run); use(xrtBOMap(out), 0);
}

static void upload_once(void) {
  xrtKernelHandle kernel = xrtPLKernelOpen(device, uuid, "vadd");
  xrtBufferHandle in = buffer(bytes), out = buffer(bytes), weights = buffer(bytes);
  for (int j = 0; j < n; ++j) ((int*)xrtBOMap(weights))[j] = weight;
  // [unchanged_upload]
  xrtBOSync(weights, XCL_BO_SYNC_BO_TO_DEVICE, bytes, 0);  // again only after a change
  for (int i = 0; i < count; ++i) {
    fill(xrtBOMap(in), i); xrtBOSync(in, XCL_BO_SYNC_BO_TO_DEVICE, bytes, 0);
    xrtRunHandle run = xrtKernelRun(kernel, in, weights, out, n);
    xrtRunWait(run); xrtRunClose(run);
    xrtBOSync(out, XCL_BO_SYNC_BO_FROM_DEVICE, bytes, 0); use(xrtBOMap(out), i);
  }
  // [end]
  xrtKernelClose(kernel);
}

static void stay_on_the_device(void) {
  xrtKernelHandle first = cu[0], second = cu[1];
  xrtBufferHandle in = buffer(bytes), middle = buffer(bytes), out = buffer(bytes);
  fill(xrtBOMap(in), 0);
  // [round_trip]
  xrtBOSync(in, XCL_BO_SYNC_BO_TO_DEVICE, bytes, 0);
  xrtRunHandle run = xrtKernelRun(first, in, middle, n);
  xrtRunWait(run); xrtRunClose(run);
  run = xrtKernelRun(second, middle, out, n);  // middle stays on the device: no sync
  xrtRunWait(run); xrtRunClose(run);
  xrtBOSync(out, XCL_BO_SYNC_BO_FROM_DEVICE, bytes, 0);
  // [end]
  use(xrtBOMap(out), 0);
}

static void sync_a_part(void) {
  xrtBufferHandle in = buffer(count * bytes), out = buffer(count * bytes);
  // [cache_syncs]
  fill(xrtBOMap(in), 0);  // the first n numbers of a larger buffer
  xrtBOSync(in, XCL_BO_SYNC_BO_TO_DEVICE, n * sizeof(int), 0);  // only what changed
  xrtRunHandle run = xrtKernelRun(kernel, in, out, n);
  xrtRunWait(run); xrtRunClose(run);
  xrtBOSync(out, XCL_BO_SYNC_BO_FROM_DEVICE, n * sizeof(int), 0);  // only what you read
  // [end]
  use(xrtBOMap(out), 0);
}

static void set_up(void) {
  device = xrtDeviceOpen(0);
  require(device != NULL && xrtDeviceLoadXclbinFile(device, xclbin) == 0, "the xclbin loads");
  xrtDeviceGetXclbinUUID(device, uuid);
  kernel = xrtPLKernelOpen(device, uuid, "copy");
  cu[0] = xrtPLKernelOpen(device, uuid, "copy:{copy_1}");
  cu[1] = xrtPLKernelOpen(device, uuid, "copy:{copy_2}");
  for (int i = 0; i < count; ++i) {
    run[i] = xrtRunOpen(i < cus ? cu[i] : kernel);
    xrtRunSetArg(run[i], 0, in[i] = buffer(bytes));
    xrtRunSetArg(run[i], 1, out[i] = buffer(bytes));
    xrtRunSetArg(run[i], 2, n);
  }
}

static void tear_down(void) {
  for (int i = 0; i < count; ++i) xrtRunClose(run[i]);
  while (allocations > 0) xrtBOFree(allocated[--allocations]);
  for (int k = 0; k < cus; ++k) xrtKernelClose(cu[k]);
  xrtKernelClose(kernel);
  xrtDeviceClose(device);
}

int main(int argc, char** argv) {
  require(argc == 2, "the one argument is an xclbin");
  xclbin = argv[1];
  set_up();
  check(pipeline, count, 0);
  check(thread_for_each_set, count, 0);
  check(start_after_each_upload, count, 0);
  check(in_chunks, 8, 0);
  check(start_all_then_collect, cus, 0);
  check(in_batches, count, 0);
  check(on_every_cu, count, 0);
  check(on_the_cu_that_is_free, count, 0);
  check(allocate_once, count, 0);
  check(set_up_once, count, 0);
  check(buffer_for_registers, 1, 0);
  check(aligned, 1, 0);
  check(move_only_what_is_needed, 1, 0);
  check(wait_without_polling, 1, 0);
  check(upload_once, count, weight);
  check(stay_on_the_device, 1, 0);
  check(sync_a_part, 1, 0);
  tear_down();
  printf("%d rewrites are right\n", rewrite_number);
  return 0;
}
