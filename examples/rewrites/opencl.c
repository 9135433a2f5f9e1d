// The rewrite for each kind of finding, in OpenCL's C API: rewrites_opencl XCLBIN
// A report shows the lines between a list of kinds in brackets and the next end mark. C++ hosts are shown
// them too, so they are also valid C++. None calls clFlush, which on XRT waits for the queue as clFinish does.
#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>

#include "check.h"

// What the rewrites take as given. There is a set for each item: an in-order queue, a kernel whose arguments
// are set, its buffers, and host memory. The first sets' kernels are each on a CU of their own.
static cl_device_id device;
static cl_context context;
static unsigned char xclbin[1 << 16];
static const unsigned char* binary = xclbin;
static size_t binary_bytes;
static cl_program program;
static cl_command_queue queue[count];
static cl_kernel kernel[count];
static cl_mem in[count], out[count];
static int data[count][n], result[count][n];

static void fill(int* numbers, int item) { fill_item(numbers, item); }
static void use(const int* numbers, int item) { use_item(numbers, item); }
static cl_mem buffer(size_t size) { return clCreateBuffer(context, CL_MEM_READ_WRITE, size, NULL, NULL); }

static void set_arguments(cl_kernel task, cl_mem from, cl_mem to) {
  const cl_int size = n;
  clSetKernelArg(task, 0, sizeof(cl_mem), &from);
  clSetKernelArg(task, 1, sizeof(cl_mem), &to);
  clSetKernelArg(task, 2, sizeof size, &size);
}

static cl_kernel copy_kernel(const char* name, cl_mem from, cl_mem to) {
  cl_kernel made = clCreateKernel(program, name, NULL);
  set_arguments(made, from, to);
  return made;
}

// The like, for a rewrite that needs only one set, with room for all items.
#define ONE_SET                                                           \
  cl_command_queue queue = clCreateCommandQueue(context, device, 0, NULL); \
  cl_mem in = buffer(count * bytes), out = buffer(count * bytes);          \
  cl_kernel kernel = copy_kernel("copy", in, out);                         \
  static int data[count * n], result[count * n]

// The rest of a pass, for a rewrite that shows only its beginning.
static void finish(cl_command_queue on, cl_kernel task, cl_mem from, int* to) {
  clEnqueueTask(on, task, 0, NULL, NULL);
  clEnqueueReadBuffer(on, from, CL_TRUE, 0, bytes, to, 0, NULL, NULL);
  use(to, 0);
}

static void pipeline(void) {
  // [serial_loop shallow_pipeline blocking_transfers]
  const int sets = 2;  // each has a queue, a kernel with its buffers, and host memory
  for (int i = 0, s = 0; i < count + sets; s = ++i % sets) {
    if (i >= sets) { clFinish(queue[s]); use(result[s], i - sets); }
    if (i >= count) continue;
    fill(data[s], i);
    clEnqueueWriteBuffer(queue[s], in[s], CL_FALSE, 0, bytes, data[s], 0, NULL, NULL);
    clEnqueueTask(queue[s], kernel[s], 0, NULL, NULL);
    clEnqueueReadBuffer(queue[s], out[s], CL_FALSE, 0, bytes, result[s], 0, NULL, NULL);
  }
  // [end]
}

static void ordered_by_events(void) {
  for (int i = 0; i < count; ++i) fill(data[i], i);
  // [separate_phases in_order_queue]
  cl_command_queue queue =
      clCreateCommandQueue(context, device, CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE, NULL);
  for (int i = 0; i < count; ++i) {  // each has its own buffers and events
    cl_event sent, ran;
    clEnqueueWriteBuffer(queue, in[i], CL_FALSE, 0, bytes, data[i], 0, NULL, &sent);
    clEnqueueTask(queue, kernel[i], 1, &sent, &ran);
    clEnqueueReadBuffer(queue, out[i], CL_FALSE, 0, bytes, result[i], 1, &ran, NULL);
    clReleaseEvent(sent); clReleaseEvent(ran);
  }
  clFinish(queue);
  // [end]
  for (int i = 0; i < count; ++i) use(result[i], i);
}

static void in_chunks(void) {
  // [single_pass]
  const int chunks = 8;  // each has a queue, and a kernel with buffers of its `bytes`
  for (int c = 0; c < chunks; ++c) {
    fill(data[c], c);
    clEnqueueWriteBuffer(queue[c], in[c], CL_FALSE, 0, bytes, data[c], 0, NULL, NULL);
    clEnqueueTask(queue[c], kernel[c], 0, NULL, NULL);
    clEnqueueReadBuffer(queue[c], out[c], CL_FALSE, 0, bytes, result[c], 0, NULL, NULL);
  }
  for (int c = 0; c < chunks; ++c) { clFinish(queue[c]); use(result[c], c); }
  // [end]
}

static void start_all_then_collect(void) {
  // [taking_turns]
  for (int k = 0; k < cus; ++k) {  // start every CU or card, each on its own queue
    fill(data[k], k);
    clEnqueueWriteBuffer(queue[k], in[k], CL_FALSE, 0, bytes, data[k], 0, NULL, NULL);
    clEnqueueTask(queue[k], kernel[k], 0, NULL, NULL);
    clEnqueueReadBuffer(queue[k], out[k], CL_FALSE, 0, bytes, result[k], 0, NULL, NULL);
  }
  for (int k = 0; k < cus; ++k) { clFinish(queue[k]); use(result[k], k); }  // only now
  // [end]
}

static void in_batches(void) {
  ONE_SET;
  // [small_transfers launch_bound]
  const int batch = 16;  // the buffers hold this many items of n numbers
  for (int first = 0; first < count; first += batch) {
    const cl_int items = count - first < batch ? count - first : batch, size = items * n;
    for (int j = 0; j < items; ++j) fill(data + j * n, first + j);
    clEnqueueWriteBuffer(queue, in, CL_FALSE, 0, items * bytes, data, 0, NULL, NULL);
    clSetKernelArg(kernel, 2, sizeof size, &size);
    clEnqueueTask(queue, kernel, 0, NULL, NULL);
    clEnqueueReadBuffer(queue, out, CL_TRUE, 0, items * bytes, result, 0, NULL, NULL);
    for (int j = 0; j < items; ++j) use(result + j * n, first + j);
  }
  // [end]
}

static void on_every_cu(void) {
  // [unused_cus uneven_cus]
  // kernel[k] is made as "kernel:{cu_name}", with a queue and buffers of its own.
  for (int i = 0, k = 0; i < count + cus; k = ++i % cus) {
    if (i >= cus) { clFinish(queue[k]); use(result[k], i - cus); }
    if (i >= count) continue;
    fill(data[k], i);
    clEnqueueWriteBuffer(queue[k], in[k], CL_FALSE, 0, bytes, data[k], 0, NULL, NULL);
    clEnqueueTask(queue[k], kernel[k], 0, NULL, NULL);
    clEnqueueReadBuffer(queue[k], out[k], CL_FALSE, 0, bytes, result[k], 0, NULL, NULL);
  }
  // [end]
}

static void less_for_the_slow_cu(void) {
  cl_kernel kernel[] = {copy_kernel("copy:{copy_1}", in[0], out[0]), copy_kernel("copy:{copy_2}", in[1], out[1])};
  int data[n], result[n];
  fill(data, 0);
  // [slow_cu]
  const cl_int share[] = {n - n / 3, n / 3};  // of the numbers, by the CUs' speeds
  for (int k = 0, at = 0; k < 2; at += share[k++]) {
    const size_t size = share[k] * sizeof(int);
    clSetKernelArg(kernel[k], 2, sizeof share[k], &share[k]);
    clEnqueueWriteBuffer(queue[k], in[k], CL_FALSE, 0, size, data + at, 0, NULL, NULL);
    clEnqueueTask(queue[k], kernel[k], 0, NULL, NULL);
    clEnqueueReadBuffer(queue[k], out[k], CL_FALSE, 0, size, result + at, 0, NULL, NULL);
  }
  clFinish(queue[0]); clFinish(queue[1]);
  // [end]
  use(result, 0);
}

static void allocate_once(void) {
  cl_command_queue queue = clCreateCommandQueue(context, device, 0, NULL);
  cl_kernel kernel = copy_kernel("copy", in[0], out[0]);
  int data[n], result[n];
  // [allocation_in_loop]
  cl_mem in = clCreateBuffer(context, CL_MEM_READ_ONLY, bytes, NULL, NULL);    // once
  cl_mem out = clCreateBuffer(context, CL_MEM_WRITE_ONLY, bytes, NULL, NULL);  // once
  set_arguments(kernel, in, out);
  for (int i = 0; i < count; ++i) {
    fill(data, i);
    clEnqueueWriteBuffer(queue, in, CL_FALSE, 0, bytes, data, 0, NULL, NULL);
    clEnqueueTask(queue, kernel, 0, NULL, NULL);
    clEnqueueReadBuffer(queue, out, CL_TRUE, 0, bytes, result, 0, NULL, NULL);
    use(result, i);
  }
  // [end]
}

static void process(cl_command_queue on, cl_kernel task, int item) {
  set_arguments(task, in[0], out[0]);
  fill(data[0], item);
  clEnqueueWriteBuffer(on, in[0], CL_FALSE, 0, bytes, data[0], 0, NULL, NULL);
  clEnqueueTask(on, task, 0, NULL, NULL);
  clEnqueueReadBuffer(on, out[0], CL_TRUE, 0, bytes, result[0], 0, NULL, NULL);
  use(result[0], item);
}

static void set_up_once(void) {
  // [setup_in_loop load_in_loop]
  cl_program program =  // all this once, with all the kernels in one binary
      clCreateProgramWithBinary(context, 1, &device, &binary_bytes, &binary, NULL, NULL);
  clBuildProgram(program, 1, &device, "", NULL, NULL);
  cl_kernel kernel = clCreateKernel(program, "copy", NULL);
  cl_command_queue queue = clCreateCommandQueue(context, device, 0, NULL);
  for (int i = 0; i < count; ++i) process(queue, kernel, i);
  clReleaseCommandQueue(queue); clReleaseKernel(kernel); clReleaseProgram(program);
  // [end]
}

static void aligned(void) {
  // [unaligned_pointer]
  int* data = (int*)aligned_alloc(4096, (bytes + 4095) / 4096 * 4096);
  fill(data, 0);  // free it only after the buffer has been released
  cl_mem in =
      clCreateBuffer(context, CL_MEM_USE_HOST_PTR | CL_MEM_READ_ONLY, bytes, data, NULL);
  // [end]
  finish(queue[0], copy_kernel("copy", in, out[0]), out[0], result[0]);
}

static void pinned(void) {
  cl_command_queue queue = clCreateCommandQueue(context, device, 0, NULL);
  cl_mem in = buffer(bytes), out = buffer(bytes);
  cl_kernel kernel = copy_kernel("copy", in, out);
  // [pageable_memory]
  cl_mem pinned = clCreateBuffer(context, CL_MEM_ALLOC_HOST_PTR, bytes, NULL, NULL);
  int* data = (int*)clEnqueueMapBuffer(  // once, in place of malloc; results too
      queue, pinned, CL_TRUE, CL_MAP_READ | CL_MAP_WRITE, 0, bytes, 0, NULL, NULL, 0);
  fill(data, 0);
  clEnqueueWriteBuffer(queue, in, CL_FALSE, 0, bytes, data, 0, NULL, NULL);
  // [end]
  finish(queue, kernel, out, result[0]);
}

static void upload_only_inputs(void) {
  ONE_SET;
  // [unused_upload]
  fill(data, 0);  // upload only what the kernel reads, and only once it is filled
  clEnqueueWriteBuffer(queue, in, CL_FALSE, 0, bytes, data, 0, NULL, NULL);
  clEnqueueMigrateMemObjects(  // an output needs room on the device, but no bytes
      queue, 1, &out, CL_MIGRATE_MEM_OBJECT_CONTENT_UNDEFINED, 0, NULL, NULL);
  // [end]
  finish(queue, kernel, out, result);
}

static void wait_without_polling(void) {
  ONE_SET;
  fill(data, 0);
  clEnqueueWriteBuffer(queue, in, CL_FALSE, 0, bytes, data, 0, NULL, NULL);
  // [slow_polling]
  cl_event done;
  clEnqueueTask(queue, kernel, 0, NULL, NULL);
  clEnqueueReadBuffer(queue, out, CL_FALSE, 0, bytes, result, 0, NULL, &done);
  clWaitForEvents(1, &done);  // in place of the loop round clGetEventInfo
  clReleaseEvent(done);
  // [end]
  use(result, 0);
}

static void map_without_download(void) {
  cl_command_queue queue = clCreateCommandQueue(context, device, 0, NULL);
  cl_mem in = buffer(bytes);
  cl_kernel kernel = copy_kernel("copy", in, out[0]);
  // [unwritten_download]
  int* data = (int*)clEnqueueMapBuffer(  // this flag spares the download of the old bytes
      queue, in, CL_TRUE, CL_MAP_WRITE_INVALIDATE_REGION, 0, bytes, 0, NULL, NULL, NULL);
  fill(data, 0);  // so it must write every byte that was mapped
  clEnqueueUnmapMemObject(queue, in, data, 0, NULL, NULL);
  // [end]
  finish(queue, kernel, out[0], result[0]);
}

static void upload_once(void) {
  ONE_SET;
  const cl_int size = n;
  cl_mem weights = buffer(bytes);
  int values[n];
  for (int j = 0; j < n; ++j) values[j] = weight;
  clReleaseKernel(kernel);
  kernel = clCreateKernel(program, "vadd", NULL);
  const cl_mem buffers[] = {in, weights, out};
  for (cl_uint i = 0; i < 3; ++i) clSetKernelArg(kernel, i, sizeof(cl_mem), &buffers[i]);
  clSetKernelArg(kernel, 3, sizeof size, &size);
  // [unchanged_upload]
  // Once, and again only after a change.
  clEnqueueWriteBuffer(queue, weights, CL_TRUE, 0, bytes, values, 0, NULL, NULL);
  for (int i = 0; i < count; ++i) {
    fill(data, i);
    clEnqueueWriteBuffer(queue, in, CL_FALSE, 0, bytes, data, 0, NULL, NULL);
    clEnqueueTask(queue, kernel, 0, NULL, NULL);
    clEnqueueReadBuffer(queue, out, CL_TRUE, 0, bytes, result, 0, NULL, NULL);
    use(result, i);
  }
  // [end]
}

static void stay_on_the_device(void) {
  ONE_SET;
  cl_mem middle = buffer(bytes);
  cl_kernel first = kernel, second = copy_kernel("copy", in, out);
  fill(data, 0);
  // [round_trip]
  clSetKernelArg(first, 1, sizeof(cl_mem), &middle);   // the output of one
  clSetKernelArg(second, 0, sizeof(cl_mem), &middle);  // is the input of the next
  clEnqueueWriteBuffer(queue, in, CL_FALSE, 0, bytes, data, 0, NULL, NULL);
  clEnqueueTask(queue, first, 0, NULL, NULL);
  clEnqueueTask(queue, second, 0, NULL, NULL);  // out of order, it needs first's event
  clEnqueueReadBuffer(queue, out, CL_TRUE, 0, bytes, result, 0, NULL, NULL);
  // [end]
  use(result, 0);
}

static void set_up(const char* path) {
  FILE* file = fopen(path, "rb");
  require(file != NULL, "the xclbin opens");
  binary_bytes = fread(xclbin, 1, sizeof xclbin, file);
  fclose(file);
  cl_platform_id platform = NULL;
  require(clGetPlatformIDs(1, &platform, NULL) == CL_SUCCESS, "there is a platform");
  clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL);
  context = clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
  program = clCreateProgramWithBinary(context, 1, &device, &binary_bytes, &binary, NULL, NULL);
  require(clBuildProgram(program, 1, &device, "", NULL, NULL) == CL_SUCCESS, "the xclbin loads");
  for (int i = 0; i < count; ++i) {
    queue[i] = clCreateCommandQueue(context, device, 0, NULL);
    in[i] = buffer(bytes);
    out[i] = buffer(bytes);
    kernel[i] = copy_kernel(i == 0 ? "copy:{copy_1}" : i == 1 ? "copy:{copy_2}" : "copy", in[i], out[i]);
  }
}

int main(int argc, char** argv) {
  require(argc == 2, "the one argument is an xclbin");
  set_up(argv[1]);
  check(pipeline, count, 0);
  check(ordered_by_events, count, 0);
  check(in_chunks, 8, 0);
  check(start_all_then_collect, cus, 0);
  check(in_batches, count, 0);
  check(on_every_cu, count, 0);
  check(less_for_the_slow_cu, 1, 0);
  check(allocate_once, count, 0);
  check(aligned, 1, 0);
  check(pinned, 1, 0);
  check(upload_only_inputs, 1, 0);
  check(map_without_download, 1, 0);
  check(wait_without_polling, 1, 0);
  check(upload_once, count, weight);
  check(stay_on_the_device, 1, 0);
  check(set_up_once, count, 0);
  printf("%d rewrites are right\n", rewrite_number);
  return 0;
}
