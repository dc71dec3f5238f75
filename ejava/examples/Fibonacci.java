// The n-th Fibonacci number, for a secret n. The public tape says how many terms to try.
class Fibonacci {
  public static void main(String[] args) {
    int terms = PublicTape.read();
    EncInt n = PrivateTape.read();
    EncInt previous = PrivateTape.read(), current = PrivateTape.read(), result = 0;
    for (int i = 1; i <= terms; i++) {
      result = n == i ? current : result;
      EncInt next = previous + current;
      previous = current;
      current = next;
    }
    Processor.answer(result);
  }
}
