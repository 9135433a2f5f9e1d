// out = in1 + in2, a tile at a time: it reads a burst from each of two ports, works on it, and writes it back.
// Short bursts and little work make it wait for memory; long ones and much work do not.
`timescale 1ps / 1ps
module vadd (
    input logic ap_clk,
    input logic [31:0] tile_words, cycles_per_word,

    input logic s_axi_control_AWVALID, s_axi_control_WVALID, s_axi_control_BREADY,
    input logic s_axi_control_ARVALID, s_axi_control_RREADY,
    output logic s_axi_control_AWREADY, s_axi_control_WREADY, s_axi_control_BVALID,
    output logic s_axi_control_ARREADY, s_axi_control_RVALID,
    input logic [7:0] s_axi_control_AWADDR, s_axi_control_ARADDR,
    input logic [31:0] s_axi_control_WDATA,
    output logic [31:0] s_axi_control_RDATA,

    // in1 and out
    output logic m_axi_gmem0_ARVALID, m_axi_gmem0_RREADY,
    input logic m_axi_gmem0_ARREADY, m_axi_gmem0_RVALID,
    output logic [31:0] m_axi_gmem0_ARADDR,
    output logic [7:0] m_axi_gmem0_ARLEN,
    output logic [2:0] m_axi_gmem0_ARSIZE,
    input logic [31:0] m_axi_gmem0_RDATA,
    output logic m_axi_gmem0_AWVALID, m_axi_gmem0_WVALID, m_axi_gmem0_WLAST, m_axi_gmem0_BREADY,
    input logic m_axi_gmem0_AWREADY, m_axi_gmem0_WREADY, m_axi_gmem0_BVALID,
    output logic [31:0] m_axi_gmem0_AWADDR, m_axi_gmem0_WDATA,
    output logic [7:0] m_axi_gmem0_AWLEN,
    output logic [3:0] m_axi_gmem0_WSTRB,

    // in2. Like the ports of Vitis' RTL wizard, it has no ARSIZE.
    output logic m_axi_gmem1_ARVALID, m_axi_gmem1_RREADY,
    input logic m_axi_gmem1_ARREADY, m_axi_gmem1_RVALID,
    output logic [31:0] m_axi_gmem1_ARADDR,
    output logic [7:0] m_axi_gmem1_ARLEN,
    input logic [31:0] m_axi_gmem1_RDATA
);
  localparam MOST_TILE_WORDS = 32;
  typedef enum {IDLE, NEXT_TILE, READ, WORK, WRITE_ADDRESS, WRITE, RESPONSE, DONE} state_t;
  state_t state = IDLE;

  logic ap_start, ap_done, ap_idle, ap_ready, ap_ext_blocking_n;
  logic [31:0] in1, in2, out, size;
  control_registers registers (
      .clock(ap_clk),
      .AWVALID(s_axi_control_AWVALID), .AWREADY(s_axi_control_AWREADY), .AWADDR(s_axi_control_AWADDR),
      .WVALID(s_axi_control_WVALID), .WREADY(s_axi_control_WREADY), .WDATA(s_axi_control_WDATA),
      .BVALID(s_axi_control_BVALID), .BREADY(s_axi_control_BREADY),
      .ARVALID(s_axi_control_ARVALID), .ARREADY(s_axi_control_ARREADY), .ARADDR(s_axi_control_ARADDR),
      .RVALID(s_axi_control_RVALID), .RREADY(s_axi_control_RREADY), .RDATA(s_axi_control_RDATA),
      .*
  );

  // verilator tracing_off
  logic [31:0] a[MOST_TILE_WORDS], b[MOST_TILE_WORDS];
  // verilator tracing_on
  logic [31:0] first, a_count, b_count, written, work_left;
  wire [31:0] words = size - first < tile_words ? size - first : tile_words;

  assign ap_idle = state == IDLE;
  assign ap_done = state == DONE;
  assign ap_ready = ap_done;
  assign ap_ext_blocking_n = !(state == READ && !m_axi_gmem0_RVALID && !m_axi_gmem1_RVALID
      || state == WRITE_ADDRESS && !m_axi_gmem0_AWREADY || state == WRITE && !m_axi_gmem0_WREADY
      || state == RESPONSE && !m_axi_gmem0_BVALID);

  assign m_axi_gmem0_ARADDR = in1 + 4 * first;
  assign m_axi_gmem1_ARADDR = in2 + 4 * first;
  assign m_axi_gmem0_AWADDR = out + 4 * first;
  assign {m_axi_gmem0_ARLEN, m_axi_gmem1_ARLEN, m_axi_gmem0_AWLEN} = {3{8'(words - 1)}};
  assign m_axi_gmem0_ARSIZE = 2;
  assign {m_axi_gmem0_RREADY, m_axi_gmem1_RREADY, m_axi_gmem0_BREADY} = '1;
  assign m_axi_gmem0_AWVALID = state == WRITE_ADDRESS;
  assign m_axi_gmem0_WVALID = state == WRITE;
  assign m_axi_gmem0_WDATA = a[written] + b[written];
  assign m_axi_gmem0_WSTRB = '1;
  assign m_axi_gmem0_WLAST = written == words - 1;

  always_ff @(posedge ap_clk) begin
    if (m_axi_gmem0_ARREADY) m_axi_gmem0_ARVALID <= 0;
    if (m_axi_gmem1_ARREADY) m_axi_gmem1_ARVALID <= 0;
    if (m_axi_gmem0_RVALID) {a[a_count], a_count} <= {m_axi_gmem0_RDATA, a_count + 32'd1};
    if (m_axi_gmem1_RVALID) {b[b_count], b_count} <= {m_axi_gmem1_RDATA, b_count + 32'd1};
    case (state)
      IDLE: begin
        first <= 0;
        if (ap_start) state <= NEXT_TILE;
      end
      NEXT_TILE: begin
        {a_count, b_count, written} <= 0;
        work_left <= words * cycles_per_word;
        {m_axi_gmem0_ARVALID, m_axi_gmem1_ARVALID} <= {2{words != 0}};
        state <= words == 0 ? DONE : READ;
      end
      READ: if (a_count == words && b_count == words) state <= WORK;
      WORK: begin
        work_left <= work_left - 1;
        if (work_left == 1) state <= WRITE_ADDRESS;
      end
      WRITE_ADDRESS: if (m_axi_gmem0_AWREADY) state <= WRITE;
      WRITE:
      if (m_axi_gmem0_WREADY) begin
        written <= written + 1;
        if (m_axi_gmem0_WLAST) state <= RESPONSE;
      end
      RESPONSE:
      if (m_axi_gmem0_BVALID) begin
        first <= first + words;
        state <= NEXT_TILE;
      end
      DONE: state <= IDLE;
    endcase
  end
endmodule
