// Decrypts one block of Speck 32/64. The private tape has the key, first round first, and the public one the block.
class Speck {
  static EncInt rotate(EncInt word, int left) { return word << left | word >> 16 - left; }

  public static void main(String[] args) {
    EncInt[] keys = new EncInt[22], spare = new EncInt[3];
    keys[0] = PrivateTape.read();
    for (int i = 0; i < 3; i++) spare[i] = PrivateTape.read();
    for (int i = 0; i + 1 < keys.length; i++) {
      spare[i % 3] = rotate(spare[i % 3], 9) + keys[i] ^ i;
      keys[i + 1] = rotate(keys[i], 2) ^ spare[i % 3];
    }

    EncInt x = PublicTape.read(), y = PublicTape.read();
    for (int i = keys.length - 1; i >= 0; i--) {
      y = rotate(y ^ x, 14);
      x = rotate((x ^ keys[i]) - y, 7);
    }
    System.out.println(x);
    System.out.println(y);
  }
}
