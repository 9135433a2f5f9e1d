// Where each version of 64-bit CPython keeps what a stack is read from. They are offsets in bytes, as
// `offsetof` gives them with the interpreter's own headers.
#pragma once

#include <cstdint>

namespace xferprof::observe {

struct PythonLayout {
  static constexpr int kAbsent = -1;
  // The same in all.
  static constexpr int kTypeOfObject = 8, kLengthOfObject = 16, kNextThread = 8, kDataOfBytes = 32;
  static constexpr int kStateOfString = 32;

  int minor;
  int main_interpreter;  // in _PyRuntime
  int first_thread;      // in that
  struct {
    int id;     // the system's number; before 3.11, the pthread_t
    int frame;  // or the _PyCFrame that has it at `inner_frame`
    int inner_frame;
  } thread;
  struct {
    int back;
    int code;
    int instruction;  // a pointer into the code's `instructions`; where those are absent, an int
  } frame;
  struct {
    int file;
    int name;
    int flags;
    int first_line;
    int line_table;
    int instructions;
  } code;
  struct {
    int ascii;
    int other;
  } characters;  // in a string
};

inline constexpr PythonLayout kPythonLayouts[] = {
    {8, 40, 8, {176, 24, -1}, {24, 32, 104}, {104, 112, 36, 40, 120, -1}, {48, 72}},
    {9, 40, 8, {176, 24, -1}, {24, 32, 104}, {104, 112, 36, 40, 120, -1}, {48, 72}},
    {10, 40, 8, {176, 24, -1}, {24, 32, 96}, {104, 112, 36, 40, 120, -1}, {48, 72}},
    {11, 48, 16, {160, 56, 8}, {48, 32, 56}, {112, 120, 48, 72, 136, 184}, {48, 72}},
    {12, 48, 72, {144, 56, 0}, {8, 0, 56}, {112, 120, 48, 68, 136, 192}, {40, 56}},
    {13, 640, 7344, {160, 72, -1}, {8, 0, 56}, {112, 120, 48, 68, 136, 200}, {40, 56}},
    {14, 816, 7344, {160, 72, -1}, {8, 0, 56}, {112, 120, 48, 68, 136, 208}, {40, 56}},
};

}  // namespace xferprof::observe
