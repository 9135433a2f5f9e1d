// For each kind of finding: its title, what it requires, its evidence, and its fix in each API.
#include "viewer_export/wording/wording.h"

namespace xferprof {

Phrases findings_phrases() {
  return {
      {"serial_loop.title", "Serial loop"},
      {"shallow_pipeline.title", "Shallow pipeline"},
      {"serial_loop.requires",
       "no iteration needs an earlier one's result[, and the {between_ns} between them is work, not a wait "
       "for paced input]"},
      {"serial_loop.evidence",
       "an iteration takes {period_ns}, and its slowest stage {stage_ns}.[ The CUs take turns, because "
       "{wait:call} waits for each run before the next is started.]"},
      {"serial_loop.fix",
       "Use {sets} sets of buffers[ in each of the {threads} threads], each with its own xrt::run: start the "
       "next iteration before you wait() for this one."},
      {"serial_loop.fix@opencl",
       "Use {sets} sets of buffers[ in each of the {threads} threads], each with its own queue or events: "
       "enqueue the next iteration before you wait for this one."},
      {"serial_loop.fix@pynq",
       "Use {sets} sets of buffers[ in each of the {threads} threads]: start the next iteration before you "
       "wait for this one. Where you call() a kernel, that is start() in place of call()."},
      {"serial_loop.stream.evidence",
       "an iteration takes {period_ns}, and its slowest stage {stage_ns}: the DMA stands idle while the host "
       "works "
       "between packets."},
      {"serial_loop.stream.fix",
       "Use {sets} sets of buffers: pack the next packet, and unpack the last, while one is in flight."},

      {"blocking_transfers.title", "Blocking transfers"},
      {"blocking_transfers.requires", "no iteration needs an earlier one's result"},
      {"blocking_transfers.evidence",
       "the thread does nothing else while it waits for a transfer or a run, so an iteration takes "
       "{period_ns}, and its slowest stage {stage_ns}."},
      {"blocking_transfers.on_top.evidence",
       "even in a pipeline, the thread does nothing else while it waits. This saving comes on top of the "
       "pipeline's."},
      {"blocking_transfers.fix",
       "Keep {sets} iterations in flight[ for each of the {threads} threads], each on a thread or an "
       "xrt::queue of its own, so that uploads, downloads and host work overlap."},
      {"blocking_transfers.fix@opencl",
       "Keep {sets} iterations in flight[ for each of the {threads} threads], each on a queue of its own, "
       "and pass CL_FALSE for blocking."},
      {"blocking_transfers.fix@pynq",
       "Keep {sets} iterations in flight[ for each of the {threads} threads], each on a thread of its own, "
       "so that uploads, downloads and host work overlap."},

      {"separate_phases.title", "Uploads, runs and downloads in separate phases"},
      {"separate_phases.requires", "each run needs only its own uploads"},
      {"separate_phases.evidence", "an iteration takes {period_ns}, and its slowest stage {stage_ns}."},
      {"separate_phases.fix",
       "Start each run right after its own upload, and download each result as soon as its run has ended."},
      {"separate_phases.fix@opencl",
       "Drop the clFinish between the phases: let each run wait for its own upload's event, and each "
       "download for its run's."},

      {"single_pass.title", "Single pass"},
      {"single_pass.requires",
       "the work divides, so that each chunk needs only its own part of every buffer"},
      {"single_pass.evidence", "the upload, the run and the download follow one another, so none can hide."},
      {"single_pass.fix",
       "Cut it into {chunks} chunks (sub-buffers of each xrt::bo), and sync the next while the kernel runs."},
      {"single_pass.fix@opencl",
       "Cut it into {chunks} chunks, and enqueue each one's commands without waiting for the one before."},
      {"single_pass.fix@pynq",
       "Cut it into {chunks} slices, and sync the next while kernel.start() runs on the last."},

      {"taking_turns.title", "Runs take turns"},
      {"taking_turns.requires", "none of these runs needs another's result"},
      {"taking_turns.cus.evidence",
       "{count} CUs[ of {kernel}] take turns, because {wait:call} blocks until one has finished before the "
       "next is started."},
      {"taking_turns.kernels.evidence",
       "{count} kernels take turns, because {wait:call} blocks until one has finished before the next is "
       "started."},
      {"taking_turns.cards.evidence",
       "{count} cards take turns, because {wait:call} blocks until one has finished before the next is "
       "started."},
      {"taking_turns.fix", "Start all of them first, and only then wait for each and fetch its result."},
      {"taking_turns.fix@opencl",
       "Enqueue all of them first, each on its own queue, and only then wait for each and read its result."},

      {"shared_lock.title", "Threads take turns at a lock"},
      {"shared_lock.requires",
       "the threads' iterations share no buffer or run, and none needs another's result"},
      {"shared_lock.evidence",
       "each of {threads} threads sleeps here until another has returned from {release:call}."},
      {"shared_lock.fix",
       "Hold the lock only for what the threads share, and never while one waits for the device."},

      {"slow_polling.title", "Sleeping between polls"},
      {"slow_polling.requires", "the thread has nothing else to look after meanwhile"},
      {"slow_polling.evidence", "the host learns of an end {late_ns} after it, in the median."},
      {"slow_polling.fix", "Call wait(), which returns as soon as the run has ended."},
      {"slow_polling.fix@opencl", "Wait for the command's event, which returns as soon as it has ended."},

      {"in_order_queue.title", "In-order queue"},
      {"in_order_queue.requires",
       "the commands depend on each other only through the buffers that they are given"},
      {"in_order_queue.evidence",
       "commands wait for earlier ones with which they share no data.[ So {cus} CUs take turns.]"},
      {"in_order_queue.fix",
       "Create the queue with CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE, and order each iteration's commands "
       "with events."},

      {"launch_bound.title", "Launch-bound"},
      {"launch_bound.requires",
       "no iteration needs an earlier one's result, and the kernel can take several items at once"},
      {"launch_bound.evidence",
       "the median run takes {median_ns}, and a dispatch alone takes some tens of us."},
      {"launch_bound.fix",
       "Give each run more work, by batching {batch} items or moving the loop into the kernel. More CUs will "
       "not help."},

      {"small_transfers.title", "Many small transfers"},
      {"small_transfers.requires", "the pieces can lie next to each other in one buffer"},
      {"small_transfers.of_iterations.requires",
       "no iteration needs an earlier one's result, and the kernel can take several items at once"},
      {"small_transfers.evidence", "{count:transfer} are mostly latency, with a median of {median_bytes}."},
      {"small_transfers.fix", "Gather {batch} or more pieces in one xrt::bo, and sync it once."},
      {"small_transfers.fix@opencl",
       "Gather {batch} or more pieces in one cl_mem, and move it with one command."},
      {"small_transfers.fix@pynq",
       "Gather {batch} or more pieces in one pynq.allocate() buffer, and sync it once."},

      {"unused_cus.title", "Unused CUs"},
      {"uneven_cus.title", "Unevenly used CUs"},
      {"unused_cus.requires",
       "no run needs another's result, and every CU can reach the banks of the buffers that it is given"},
      {"uneven_cus.requires",
       "no run needs another's result, and every CU can reach the banks of the buffers that it is given"},
      {"unused_cus.evidence", "{unused} of the {cus} CUs of {kernel} never ran."},
      {"uneven_cus.evidence", "the CUs of {kernel} were busy for between {least_ns} and {most_ns}."},
      {"unused_cus.fix",
       "Keep a run in flight on each: open xrt::kernel without a CU's name, or once for each CU with buffers "
       "in that CU's banks."},
      {"unused_cus.fix@opencl",
       "Keep a run in flight on each: create the kernel without a CU's name, or once for each CU with "
       "buffers in that CU's banks."},
      {"unused_cus.fix@pynq",
       "Keep a run in flight on each: start() every CU of the overlay, with buffers in that CU's banks."},
      {"uneven_cus.fix", "Give each CU as many runs as the others, or let the runtime choose the CU."},

      {"slow_cu.title", "Slow CU"},
      {"slow_cu.requires", "its runs are no larger than those of the others"},
      {"slow_cu.evidence",
       "the CU {cu} takes {slow_ns} for a run, where its twins take {twins_ns}, and the host waits for it."},
      {"slow_cu.fix",
       "Look at its clock and its memory bank; the saving is for making it as fast as the others. Until "
       "then, give it less of the work."},

      {"allocation_in_loop.title", "Allocation in the loop"},
      {"allocation_in_loop.requires", "nothing still uses a buffer when a later iteration fills it again"},
      {"allocation_in_loop.evidence", "{count:call} to make and release buffers take {total_ns}."},
      {"allocation_in_loop.fix", "Make each xrt::bo once, before the loop, and reuse it."},
      {"allocation_in_loop.fix@opencl", "Create the buffers once, before the loop, and reuse them."},
      {"allocation_in_loop.fix@pynq",
       "Call pynq.allocate() once, before the loop, and fill the buffers in place."},

      {"setup_in_loop.title", "Set-up in the loop"},
      {"setup_in_loop.requires", "every iteration opens the same things"},
      {"setup_in_loop.evidence", "{count:call} to open kernels, queues or devices take {total_ns}."},
      {"setup_in_loop.fix", "Make each xrt::kernel and xrt::run once, before the loop."},
      {"setup_in_loop.fix@opencl", "Create the context, the kernels and the queues once, before the loop."},
      {"setup_in_loop.fix@pynq", "Look up the overlay's kernels once, before the loop."},

      {"load_in_loop.title", "xclbin load in the loop"},
      {"load_in_loop.requires", "no iteration relies on the load to reset the design"},
      {"load_in_loop.several.requires",
       "the kernels fit into one design, or the work for each xclbin can be done in one go"},
      {"load_in_loop.evidence", "{count:load} take {total_ns}."},
      {"load_in_loop.fix", "Call load_xclbin once, before the loop."},
      {"load_in_loop.fix@opencl", "Create and build the program once, before the loop."},
      {"load_in_loop.fix@pynq", "Make the Overlay once, before the loop."},
      {"load_in_loop.several.fix",
       "Link the kernels into one xclbin, or do all the work for one xclbin before loading the next."},

      {"register_traffic.title", "Data passed through registers"},
      {"register_traffic.requires", "the kernel can be rebuilt with a port to memory"},
      {"register_traffic.evidence", "{count} register accesses take {total_ns}."},
      {"register_traffic.fix",
       "Put the data in an xrt::bo, and pass its address to an m_axi port of the kernel."},
      {"register_traffic.fix@pynq",
       "Put the data in a pynq.allocate() buffer, and pass its address to an m_axi port or send it by DMA."},

      {"unaligned_pointer.title", "Unaligned host pointer"},
      {"unaligned_pointer.requires", "you can choose how this memory is allocated"},
      {"unaligned_pointer.evidence",
       "the runtime copies {bytes} once more in host memory; the saving assumes {copy_rate} for that."},
      {"unaligned_pointer.fix",
       "Align the memory to 4096 bytes (std::aligned_alloc), or let the xrt::bo allocate it and map() it."},
      {"unaligned_pointer.fix@opencl",
       "Align the memory given with CL_MEM_USE_HOST_PTR to 4096 bytes, or let the runtime allocate it and "
       "map it."},

      {"pageable_memory.title", "Transfers of pageable memory"},
      {"pageable_memory.requires", "the host can make and use the data in memory that the runtime allocates"},
      {"pageable_memory.evidence",
       "{bytes} in {count:transfer} take {total_ns}, as pageable memory did in the calibration."},
      {"pageable_memory.copies.evidence", "{count:call} copy data into or out of buffers, in {total_ns}."},
      {"pageable_memory.fix", "Work in the buffer's own memory, which is pinned: map it, and copy nothing."},
      {"pageable_memory.fix@opencl",
       "Allocate the host's memory with CL_MEM_ALLOC_HOST_PTR and map it once, so that it is pinned."},

      {"unused_upload.title", "Uploads that no kernel used"},
      {"unused_upload.requires",
       "no kernel reaches these buffers by an address that it was given as a number"},
      {"unused_upload.evidence",
       "{bytes} in {count:transfer} reached no run's arguments, or was overwritten first."},
      {"unused_upload.fix", "Leave them out."},

      {"unchanged_upload.title", "Unchanged data uploaded again"},
      {"unchanged_upload.requires",
       "the data is the same for every input, and no kernel writes to its buffer"},
      {"unchanged_upload.evidence", "{bytes} in {count:transfer} was what the buffer already held."},
      {"unchanged_upload.anew.evidence",
       "{bytes} in {count:transfer} went into new buffers, and was what the buffers released before them had "
       "held."},
      {"unchanged_upload.fix", "Sync that buffer once, and again only when its data has changed."},
      {"unchanged_upload.fix@opencl",
       "Write or migrate that buffer once, and again only when its data has changed."},
      {"unchanged_upload.fix@pynq",
       "Call sync_to_device() on that buffer once, and again only when its data has changed."},
      {"unchanged_upload.anew.fix",
       "Keep the buffers from one iteration to the next, with what they were made from, and upload the data "
       "once."},

      {"round_trip.title", "Round trip through the host"},
      {"round_trip.requires",
       "the host never changes the data on its way, and the next kernel can reach the first one's bank"},
      {"round_trip.evidence", "{bytes} in {count:transfer} went back to the device just as it came."},
      {"round_trip.fix",
       "Leave the data on the device: pass the same xrt::bo to the next run, or use bo.copy(). The download "
       "may then go too."},
      {"round_trip.fix@opencl",
       "Leave the data on the device: pass the same cl_mem to the next kernel, or use clEnqueueCopyBuffer. "
       "The read may then go too."},
      {"round_trip.fix@pynq",
       "Leave the data on the device: pass the same buffer to the next kernel. The sync from it may then go "
       "too."},

      {"unwritten_download.title", "Downloads of what no kernel wrote"},
      {"unwritten_download.requires", "the host still has the data that it uploaded, or does not need it"},
      {"unwritten_download.map.requires", "the host overwrites all that it maps"},
      {"unwritten_download.evidence", "{bytes} in {count:transfer} was just what the host had uploaded."},
      {"unwritten_download.map.evidence",
       "each map first downloads the buffer, which no kernel wrote: {bytes} in {count:transfer}."},
      {"unwritten_download.fix", "Download only the buffers that a kernel writes."},
      {"unwritten_download.map.fix", "Map with CL_MAP_WRITE_INVALIDATE_REGION in place of CL_MAP_WRITE."},

      {"cache_syncs.title", "Cache maintenance"},
      {"cache_syncs.requires", "the design can use a cache-coherent port; syncing less gains a part of this"},
      {"cache_syncs.evidence",
       "{count:sync} of shared memory take {total_ns}; the saving is for doing without them."},
      {"cache_syncs.fix",
       "Sync only the bytes that changed, or connect the kernel to a cache-coherent port (HPC or ACP)."},
      {"cache_syncs.fix@pynq",
       "Flush and invalidate only the buffers that changed, or connect the core to a cache-coherent port "
       "(HPC or ACP)."},
  };
}

}  // namespace xferprof
