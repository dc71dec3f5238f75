// Times OpenFHE's own Chebyshev evaluation of a sigmoid. Its arguments and output are those of lattigo.go.
#include <openfhe.h>

#include <algorithm>
#include <bit>
#include <chrono>

int main(int /*count*/, char** arguments) {
  using namespace lbcrypto;
  const double radius = std::stod(arguments[1]);
  const auto degree = static_cast<uint32_t>(std::stoul(arguments[2]));
  const auto scale = static_cast<uint32_t>(std::stoul(arguments[3]));
  // These are the highest degrees that OpenFHE evaluates at depths from 4 on.
  const std::vector<uint32_t> highest = {5, 13, 27, 59, 119, 247};
  CCParams<CryptoContextCKKSRNS> parameters;
  parameters.SetMultiplicativeDepth(4 + (std::ranges::lower_bound(highest, degree) - highest.begin()));
  parameters.SetScalingModSize(scale);
  parameters.SetFirstModSize(scale + 3);
  parameters.SetScalingTechnique(FLEXIBLEAUTO);
  const auto context = GenCryptoContext(parameters);
  for (const auto feature : {PKE, KEYSWITCH, LEVELEDSHE, ADVANCEDSHE}) context->Enable(feature);
  const auto keys = context->KeyGen();
  context->EvalMultKeyGen(keys.secretKey);

  std::vector<double> x(2048);
  for (size_t i = 0; i < x.size(); ++i) x[i] = radius * (2.0 * i / (x.size() - 1) - 1);
  const auto input = context->Encrypt(keys.secretKey, context->MakeCKKSPackedPlaintext(x));
  Ciphertext<DCRTPoly> result;
  std::vector<double> seconds;
  for (int i = 0; i < 5; ++i) {
    const auto start = std::chrono::steady_clock::now();
    result = context->EvalLogistic(input, -radius, radius, degree);
    seconds.push_back(std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count());
  }
  Plaintext y;
  context->Decrypt(keys.secretKey, result, &y);
  const std::vector<double> values = y->GetRealPackedValue();
  double worst = 0;
  for (size_t i = 0; i < x.size(); ++i) worst = std::max(worst, std::abs(values[i] - 1 / (1 + std::exp(-x[i]))));
  std::ranges::sort(seconds);
  std::cout << context->GetRingDimension() << ' ' << seconds[2] << ' ' << worst << '\n';
}
