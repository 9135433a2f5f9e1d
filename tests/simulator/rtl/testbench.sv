// Two CUs of vadd, each with its memory's ports. At each ap_done it writes the counters to +counters=FILE.
`timescale 1ps / 1ps
module testbench (
    input logic clock,
    input logic [31:0] tile_words, cycles_per_word,
    // The host's side of the control bus. It is always ready for an answer.
    input logic cu, writes, reads,
    input logic [7:0] address,
    input logic [31:0] write_data,
    output logic [1:0] has_written, has_read,
    output logic [1:0][31:0] read_data
);
  int counters;
  string path;
  initial if ($value$plusargs("counters=%s", path)) counters = $fopen(path, "w");
  final $fclose(counters);

  compute_unit #("vadd_1") vadd_1 (.chosen(!cu), .has_written(has_written[0]), .has_read(has_read[0]), .read_data(read_data[0]), .*);
  compute_unit #("vadd_2") vadd_2 (.chosen(cu), .has_written(has_written[1]), .has_read(has_read[1]), .read_data(read_data[1]), .*);
endmodule

// As in Vitis' designs, the scope has the CU's name, and the kernel in it is `inst`.
module compute_unit #(
    parameter NAME = ""
) (
    input logic clock,
    input logic [31:0] tile_words, cycles_per_word,
    input logic chosen, writes, reads,
    input logic [7:0] address,
    input logic [31:0] write_data,
    output logic has_written, has_read,
    output logic [31:0] read_data,
    input int counters
);
  logic m_axi_gmem0_ARVALID, m_axi_gmem0_ARREADY, m_axi_gmem0_RVALID, m_axi_gmem0_RREADY;
  logic m_axi_gmem1_ARVALID, m_axi_gmem1_ARREADY, m_axi_gmem1_RVALID, m_axi_gmem1_RREADY;
  logic m_axi_gmem0_AWVALID, m_axi_gmem0_AWREADY, m_axi_gmem0_WVALID, m_axi_gmem0_WREADY, m_axi_gmem0_WLAST;
  logic m_axi_gmem0_BVALID, m_axi_gmem0_BREADY;
  logic [31:0] m_axi_gmem0_ARADDR, m_axi_gmem0_RDATA, m_axi_gmem0_AWADDR, m_axi_gmem0_WDATA;
  logic [31:0] m_axi_gmem1_ARADDR, m_axi_gmem1_RDATA;
  logic [7:0] m_axi_gmem0_ARLEN, m_axi_gmem1_ARLEN;

  vadd inst (
      .ap_clk(clock),
      .s_axi_control_AWVALID(chosen && writes), .s_axi_control_AWREADY(), .s_axi_control_AWADDR(address),
      .s_axi_control_WVALID(chosen && writes), .s_axi_control_WREADY(), .s_axi_control_WDATA(write_data),
      .s_axi_control_BVALID(has_written), .s_axi_control_BREADY(1'b1),
      .s_axi_control_ARVALID(chosen && reads), .s_axi_control_ARREADY(), .s_axi_control_ARADDR(address),
      .s_axi_control_RVALID(has_read), .s_axi_control_RREADY(1'b1), .s_axi_control_RDATA(read_data),
      .m_axi_gmem0_ARSIZE(), .m_axi_gmem0_AWLEN(), .m_axi_gmem0_WSTRB(),
      .*
  );
  // verilator tracing_off
  memory_port gmem0 (
      .clock,
      .ARVALID(m_axi_gmem0_ARVALID), .ARREADY(m_axi_gmem0_ARREADY), .ARADDR(m_axi_gmem0_ARADDR), .ARLEN(m_axi_gmem0_ARLEN),
      .RVALID(m_axi_gmem0_RVALID), .RREADY(m_axi_gmem0_RREADY), .RDATA(m_axi_gmem0_RDATA),
      .AWVALID(m_axi_gmem0_AWVALID), .AWREADY(m_axi_gmem0_AWREADY), .AWADDR(m_axi_gmem0_AWADDR),
      .WVALID(m_axi_gmem0_WVALID), .WREADY(m_axi_gmem0_WREADY), .WDATA(m_axi_gmem0_WDATA), .WLAST(m_axi_gmem0_WLAST),
      .BVALID(m_axi_gmem0_BVALID), .BREADY(m_axi_gmem0_BREADY),
      .read_bursts(), .read_bytes(), .write_bursts(), .write_bytes()
  );
  memory_port #(.LATENCY(24)) gmem1 (
      .clock,
      .ARVALID(m_axi_gmem1_ARVALID), .ARREADY(m_axi_gmem1_ARREADY), .ARADDR(m_axi_gmem1_ARADDR), .ARLEN(m_axi_gmem1_ARLEN),
      .RVALID(m_axi_gmem1_RVALID), .RREADY(m_axi_gmem1_RREADY), .RDATA(m_axi_gmem1_RDATA),
      .AWVALID(1'b0), .AWREADY(), .AWADDR(0), .WVALID(1'b0), .WREADY(), .WDATA(0), .WLAST(1'b0), .BVALID(), .BREADY(1'b1),
      .read_bursts(), .read_bytes(), .write_bursts(), .write_bytes()
  );

  // The cycles and stalls are of one run. The memory's counts go on from run to run.
  int cycles = 0, stalled_cycles = 0;
  always_ff @(posedge clock) begin
    cycles <= inst.ap_idle ? 1 : cycles + 1;
    stalled_cycles <= inst.ap_idle ? 0 : stalled_cycles + int'(!inst.ap_ext_blocking_n);
    if (inst.ap_done) begin
      $fdisplay(counters, "%s %0d %0d %0d %0d %0d %0d %0d %0d %0d", NAME, $time, cycles, stalled_cycles,
                gmem0.read_bursts, gmem0.read_bytes, gmem0.write_bursts, gmem0.write_bytes,
                gmem1.read_bursts, gmem1.read_bytes);
    end
  end
endmodule
