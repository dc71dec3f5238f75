// Scores secret samples with a secret model. A score is 48 times the sigmoid's series to the third power.
class LogisticRegression {
  public static void main(String[] args) {
    int features = PublicTape.read(), samples = PublicTape.read();
    Linear model = new Logistic();
    model.readWeights(features);
    for (int i = 0; i < samples; i++) System.out.println(model.scoreNextSample());
  }
}

class Linear {
  EncInt[] weights;

  public void readWeights(int features) {
    weights = new EncInt[features];
    for (int j = 0; j < features; j++) weights[j] = PrivateTape.read();
  }

  public EncInt activate(EncInt z) { return z; }

  public EncInt scoreNextSample() {
    EncInt z = 0;
    for (int j = 0; j < weights.length; j++) z += weights[j] * PrivateTape.read();
    return activate(z);
  }
}

class Logistic extends Linear {
  public EncInt activate(EncInt z) { return 24 + 12 * z - z * z * z; }
}
