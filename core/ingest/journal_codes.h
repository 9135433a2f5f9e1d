// The store's code for each value of the journal's enumerations. They are paired by name, and the compiler
// warns of a value that a switch lacks. A number that only a damaged journal can hold gets the plainest code.
#pragma once

#include "core/journal/records.h"
#include "core/store/codes.h"

namespace xferprof::ingest {

#define XFERPROF_SAME(name) \
  case From::name:          \
    return To::name

inline Api code_of(journal::Api value) {
  using To = Api;
  using From = journal::Api;
  switch (value) {
    XFERPROF_SAME(xrt);
    XFERPROF_SAME(opencl);
    XFERPROF_SAME(pynq);
    case From::none:
    case From::mpi:
      break;
  }
  return To::unknown;
}

inline CallRole code_of(journal::Role value) {
  using To = CallRole;
  using From = journal::Role;
  switch (value) {
    XFERPROF_SAME(other);
    XFERPROF_SAME(setup);
    XFERPROF_SAME(load);
    XFERPROF_SAME(alloc);
    XFERPROF_SAME(free);
    XFERPROF_SAME(transfer);
    XFERPROF_SAME(enqueue);
    XFERPROF_SAME(start);
    XFERPROF_SAME(wait);
    XFERPROF_SAME(poll);
    XFERPROF_SAME(host_write);
    XFERPROF_SAME(host_read);
    XFERPROF_SAME(map);
    XFERPROF_SAME(registers);
    XFERPROF_SAME(mailbox);
    XFERPROF_SAME(mpi);
  }
  return To::other;
}

inline Direction code_of(journal::Direction value) {
  using To = Direction;
  using From = journal::Direction;
  switch (value) {
    XFERPROF_SAME(h2d);
    XFERPROF_SAME(d2h);
    XFERPROF_SAME(d2d);
  }
  return To::h2d;
}

inline MemoryKind code_of(journal::Memory value) {
  using To = MemoryKind;
  using From = journal::Memory;
  switch (value) {
    XFERPROF_SAME(unknown);
    XFERPROF_SAME(device);
    XFERPROF_SAME(user_pointer);
    XFERPROF_SAME(host_only);
    XFERPROF_SAME(device_only);
    XFERPROF_SAME(p2p);
    XFERPROF_SAME(imported);
    XFERPROF_SAME(svm);
    XFERPROF_SAME(shared);
  }
  return To::unknown;
}

inline DeviceMode code_of(journal::Mode value) {
  using To = DeviceMode;
  using From = journal::Mode;
  switch (value) {
    XFERPROF_SAME(hw);
    XFERPROF_SAME(hw_emu);
    XFERPROF_SAME(sw_emu);
  }
  return To::hw;
}

inline Severity code_of(journal::Severity value) {
  using To = Severity;
  using From = journal::Severity;
  switch (value) {
    XFERPROF_SAME(info);
    XFERPROF_SAME(warning);
    XFERPROF_SAME(error);
  }
  return To::info;
}

#undef XFERPROF_SAME

}  // namespace xferprof::ingest
