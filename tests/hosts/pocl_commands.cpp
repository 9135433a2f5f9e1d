// Every kind of OpenCL transfer, each with a size of its own. Only PoCL has them all.
#include <dlfcn.h>

#include "tests/hosts/opencl_setup.h"

namespace {

void every_transfer() {
  const Setup cl;
  cl_command_queue queue = cl.queue;
  static char data[1 << 16];
  const size_t origin[3] = {};
  cl_mem a = cl.buffer(8192, CL_MEM_COPY_HOST_PTR, data);
  cl_mem b = cl.buffer(16384);
  const size_t box[3] = {10, 3, 2};
  OK(clEnqueueWriteBufferRect(queue, a, CL_FALSE, origin, origin, box, 0, 0, 0, 0, data, 0, nullptr,
                              nullptr));
  OK(clEnqueueReadBufferRect(queue, a, CL_TRUE, origin, origin, box, 0, 0, 0, 0, data, 0, nullptr, nullptr));
  OK(clEnqueueCopyBuffer(queue, a, b, 0, 64, 100, 0, nullptr, nullptr));
  OK(clEnqueueCopyBufferRect(queue, a, b, origin, origin, box, 0, 0, 0, 0, 0, nullptr, nullptr));
  OK(clEnqueueFillBuffer(queue, b, data, 4, 8, 200, 0, nullptr, nullptr));
  for (const cl_map_flags flags : {CL_MAP_READ, CL_MAP_WRITE, CL_MAP_WRITE_INVALIDATE_REGION}) {
    void* mapped =
        clEnqueueMapBuffer(queue, b, CL_TRUE, flags, 128, 300 + flags, 0, nullptr, nullptr, nullptr);
    OK(clEnqueueUnmapMemObject(queue, b, mapped, 0, nullptr, nullptr));
  }
  const cl_mem both[] = {a, b};
  OK(clEnqueueMigrateMemObjects(queue, 2, both, CL_MIGRATE_MEM_OBJECT_HOST, 0, nullptr, nullptr));

  const cl_image_format format{CL_RGBA, CL_UNSIGNED_INT8};
  cl_mem images[2];
  for (cl_mem& image : images) image = clCreateImage2D(cl.context, 0, &format, 16, 16, 0, nullptr, nullptr);
  const size_t pixels[3] = {5, 4, 1};
  OK(clEnqueueWriteImage(queue, images[0], CL_FALSE, origin, pixels, 0, 0, data, 0, nullptr, nullptr));
  OK(clEnqueueReadImage(queue, images[0], CL_TRUE, origin, pixels, 0, 0, data, 0, nullptr, nullptr));
  OK(clEnqueueFillImage(queue, images[0], data, origin, pixels, 0, nullptr, nullptr));
  OK(clEnqueueCopyImage(queue, images[0], images[1], origin, origin, pixels, 0, nullptr, nullptr));
  OK(clEnqueueCopyImageToBuffer(queue, images[0], b, origin, pixels, 0, 0, nullptr, nullptr));
  OK(clEnqueueCopyBufferToImage(queue, b, images[0], 0, origin, pixels, 0, nullptr, nullptr));

  auto* shared = static_cast<char*>(clSVMAlloc(cl.context, CL_MEM_READ_WRITE, 4096, 0));
  OK(clEnqueueSVMMemcpy(queue, CL_FALSE, shared + 16, data, 400, 0, nullptr, nullptr));
  OK(clEnqueueSVMMemFill(queue, shared, data, 4, 500, 0, nullptr, nullptr));
  const int elements = 8;
  for (cl_uint i = 0; i < 3; ++i) OK(clSetKernelArgSVMPointer(cl.kernel, i, shared + 1024 * i));
  OK(clSetKernelArg(cl.kernel, 3, sizeof elements, &elements));
  const size_t one = 1;
  OK(clEnqueueNDRangeKernel(queue, cl.kernel, 1, nullptr, &one, nullptr, 0, nullptr, nullptr));
  OK(clEnqueueSVMMemcpy(queue, CL_TRUE, data, shared, 600, 0, nullptr, nullptr));
  clSVMFree(cl.context, shared);
}

// Prints the list of properties that its queue says it has.
void properties() {
  const Setup cl;
  const cl_queue_properties given[] = {CL_QUEUE_PROPERTIES, CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE, 0};
  for (const cl_queue_properties* list : {given, static_cast<const cl_queue_properties*>(nullptr)}) {
    cl_queue_properties told[8] = {};
    size_t bytes = 0;
    cl_command_queue queue = clCreateCommandQueueWithProperties(cl.context, cl.device, list, nullptr);
    const cl_int result = clGetCommandQueueInfo(queue, CL_QUEUE_PROPERTIES_ARRAY, sizeof told, told, &bytes);
    printf("%d %zu %lu %lu\n", result, bytes, told[0], told[1]);
  }
}

// Calls the loader through a pointer that no hook has seen, which leaves only the layer.
void through_the_layer() {
  const Setup cl;
  const auto write = reinterpret_cast<decltype(&clEnqueueWriteBuffer)>(
      dlvsym(RTLD_DEFAULT, "clEnqueueWriteBuffer", "OPENCL_1.0"));
  const int value = 1;
  OK(write(cl.queue, cl.buffer(4096), CL_TRUE, 0, sizeof value, &value, 0, nullptr, nullptr));
  OK(clFinish(cl.queue));
}

}  // namespace

int main(int argc, char** argv) {
  return run_scenario(
      argc, argv,
      {{"every_transfer", every_transfer}, {"properties", properties}, {"layer", through_the_layer}});
}
