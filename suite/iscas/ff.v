// The flip-flop that s27 uses and does not define.
module ff(input CK, D, output reg Q);
  initial Q = 0;
  always @(posedge CK) Q <= D;
endmodule
