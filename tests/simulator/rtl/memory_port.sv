// An AXI slave in front of the testbench's memory. It answers after LATENCY cycles, now and then pauses within a
// burst as DRAM does, and counts what it has served.
`timescale 1ps / 1ps
module memory_port #(
    parameter LATENCY = 20
) (
    input logic clock,
    input logic ARVALID, RREADY, AWVALID, WVALID, WLAST, BREADY,
    output logic ARREADY, RVALID, AWREADY, WREADY, BVALID,
    input logic [31:0] ARADDR, AWADDR, WDATA,
    input logic [7:0] ARLEN,
    output logic [31:0] RDATA,
    output int read_bursts, read_bytes, write_bursts, write_bytes
);
  import "DPI-C" function int memory_word(input int address);
  import "DPI-C" function void set_memory_word(input int address, input int word);
  localparam PAUSE_EVERY = 13;

  int phase = 0, read_address, write_address, words_due = 0, read_delay = 0, response_delay = 0;
  logic writing = 0, responding = 0;
  wire pausing = phase == 0;

  assign ARREADY = words_due == 0 && !pausing;
  assign AWREADY = !writing && !responding && !pausing;
  assign WREADY = writing && !pausing;
  assign BVALID = responding && response_delay == 0;

  always_ff @(posedge clock) phase <= (phase + 1) % PAUSE_EVERY;

  always_ff @(posedge clock) begin
    if (RREADY) RVALID <= 0;
    if (ARVALID && ARREADY) begin
      read_address <= ARADDR;
      words_due <= int'(ARLEN) + 1;
      read_delay <= LATENCY;
      read_bursts <= read_bursts + 1;
    end else if (read_delay != 0) begin
      read_delay <= read_delay - 1;
    end else if (words_due != 0 && !pausing && (RREADY || !RVALID)) begin
      RVALID <= 1;
      RDATA <= memory_word(read_address);
      read_address <= read_address + 4;
      words_due <= words_due - 1;
      read_bytes <= read_bytes + 4;
    end
  end

  always_ff @(posedge clock) begin
    if (AWVALID && AWREADY) begin
      write_address <= AWADDR;
      writing <= 1;
      write_bursts <= write_bursts + 1;
    end
    if (WVALID && WREADY) begin
      set_memory_word(write_address, WDATA);
      write_address <= write_address + 4;
      write_bytes <= write_bytes + 4;
      if (WLAST) {writing, responding, response_delay} <= {2'b01, 32'(LATENCY)};
    end
    if (response_delay != 0) response_delay <= response_delay - 1;
    if (BVALID && BREADY) responding <= 0;
  end
endmodule
