// Decrypts one block of Simon 32/64. The private tape has the key, first round first, and the public one the block.
class Simon {
  static EncInt rotate(EncInt word, int left) { return word << left | word >> 16 - left; }

  public static void main(String[] args) {
    // The designers' sequence z0, from the highest of 28 bits down.
    int sequence = 0b1111101000100101011000011100;
    EncInt[] keys = new EncInt[32];
    for (int i = 0; i < 4; i++) keys[i] = PrivateTape.read();
    for (int i = 4; i < keys.length; i++) {
      EncInt mixed = rotate(keys[i - 1], 13) ^ keys[i - 3];
      keys[i] = ~keys[i - 4] ^ mixed ^ rotate(mixed, 15) ^ 3 ^ (sequence >> 31 - i & 1);
    }

    EncInt x = PublicTape.read(), y = PublicTape.read();
    for (int i = keys.length - 1; i >= 0; i--) {
      EncInt before = x ^ (rotate(y, 1) & rotate(y, 8)) ^ rotate(y, 2) ^ keys[i];
      x = y;
      y = before;
    }
    System.out.println(x);
    System.out.println(y);
  }
}
