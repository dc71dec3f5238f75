// The factorial of a secret n, by recursion. The public tape gives the largest n.
class Factorial {
  public static void main(String[] args) {
    Processor.answer(new Product().upTo(PublicTape.read(), PrivateTape.read()));
  }
}

class Product {
  // The server cannot stop at n, so each factor past it is 1.
  public EncInt upTo(int factor, EncInt n) {
    if (factor < 2) return 1;
    return this.upTo(factor - 1, n) * (n < factor ? 1 : factor);
  }
}
