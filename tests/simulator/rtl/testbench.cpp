// Drives testbench.sv for rtl.py: its clock, its control bus and the memory behind its ports.
#include <verilated_vcd_c.h>

#include <cstring>
#include <memory>
#include <unordered_map>

#include "Vtestbench.h"
#include "Vtestbench__Dpi.h"

namespace {

constexpr uint64_t kHalfPeriodPs = 1667;  // 300 MHz

struct Bench {
  VerilatedContext context;
  Vtestbench top{&context};
  VerilatedVcdC vcd;
  std::unordered_map<uint32_t, int32_t> words;  // by the lower half of their address

  void run_cycle() {
    for (const int level : {0, 1}) {
      top.clock = level;
      top.eval();
      vcd.dump(context.time());
      context.timeInc(kHalfPeriodPs);
    }
  }

  // Holds `request` high until the CU's bit of `answer` is.
  void access(int cu, int address, CData& request, const CData& answer) {
    top.cu = cu;
    top.address = address;
    request = 1;
    do {
      run_cycle();
    } while ((answer >> cu & 1) == 0);
    request = 0;
    run_cycle();
  }
};

std::unique_ptr<Bench> bench;

}  // namespace

int memory_word(int address) { return bench->words[address]; }
void set_memory_word(int address, int word) { bench->words[address] = word; }

extern "C" {

void testbench_open(const char* vcd_path, const char* counters_path, int tile_words, int cycles_per_word) {
  constexpr int kEveryLevel = 99;
  bench = std::make_unique<Bench>();
  const std::string counters = std::string("+counters=") + counters_path;
  const char* arguments[] = {"testbench", counters.c_str()};
  bench->context.commandArgs(2, arguments);
  bench->context.traceEverOn(true);
  bench->top.tile_words = tile_words;
  bench->top.cycles_per_word = cycles_per_word;
  bench->top.trace(&bench->vcd, kEveryLevel);
  bench->vcd.open(vcd_path);
}

void testbench_close() {
  bench->top.final();
  bench.reset();
}

void testbench_run(int cycles) {
  for (; cycles > 0; --cycles) bench->run_cycle();
}

uint64_t testbench_now_ns() { return bench->context.time() / 1000; }

void testbench_write(int cu, int address, uint32_t word) {
  bench->top.write_data = word;
  bench->access(cu, address, bench->top.writes, bench->top.has_written);
}

uint32_t testbench_read(int cu, int address) {
  bench->access(cu, address, bench->top.reads, bench->top.has_read);
  return static_cast<uint32_t>(bench->top.read_data >> 32 * cu);
}

// The hosts' buffers are whole words.
void testbench_store(uint64_t address, const char* data, int bytes) {
  for (int at = 0; at < bytes; at += 4) std::memcpy(&bench->words[address + at], data + at, 4);
}

void testbench_load(uint64_t address, char* data, int bytes) {
  for (int at = 0; at < bytes; at += 4) std::memcpy(data + at, &bench->words[address + at], 4);
}
}
