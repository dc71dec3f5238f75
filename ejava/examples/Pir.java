// Private information retrieval: the value under a secret key, among secret pairs.
class Pir {
  public static void main(String[] args) {
    EncInt wanted = PrivateTape.read();
    Entry first = null;
    for (int left = PublicTape.read(); left > 0; left--) first = new Entry().read(first);
    Processor.answer(first.find(wanted));
  }
}

class Entry {
  EncInt key, value;
  Entry next;

  public Entry read(Entry rest) {
    key = PrivateTape.read();
    value = PrivateTape.read();
    next = rest;
    return this;
  }

  public EncInt find(EncInt wanted) {
    EncInt otherwise = next == null ? 0 : next.find(wanted);
    return key == wanted ? value : otherwise;
  }
}
