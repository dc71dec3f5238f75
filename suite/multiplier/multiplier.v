// The low half of a product.
module multiplier #(parameter W = 16) (input [W-1:0] a, b, output [W-1:0] product);
  assign product = a * b;
endmodule
