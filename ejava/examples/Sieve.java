// The sieve of Eratosthenes over encrypted zeros. It prints each prime, and 0 for every other number.
class Sieve {
  public static void main(String[] args) {
    int last = PublicTape.read();
    boolean[] isComposite = new boolean[last + 1];
    EncInt[] marks = new EncInt[last + 1];
    for (int i = 1; i <= last; i++) {
      marks[i] = PrivateTape.read();
      if (i > 1 && !isComposite[i]) {
        marks[i]++;
        for (int multiple = i * i; multiple <= last; multiple += i) isComposite[multiple] = true;
      }
    }
    for (int i = 1; i < marks.length; i++) System.out.println(marks[i] * i);
  }
}
