//! Key switches and blind rotations on the CPU. They run in batches, called waves. A wave reads each key only once, and
//! those reads are most of a blind rotation's memory traffic.

use tfhe::core_crypto::algorithms::slice_algorithms::slice_wrapping_sub_scalar_mul_assign;
use tfhe::core_crypto::prelude::*;

use crate::client::{Ciphertext, PublicKeys, centres_modulus_switch};
use crate::tables::Tables;

pub struct Cpu<'a> {
    key_switching: &'a LweKeyswitchKeyOwned<u64>,
    bootstrapping: FourierLweBootstrapKeyOwned,
    fft: Fft,
}

impl<'a> Cpu<'a> {
    pub fn new(keys: &'a PublicKeys) -> Self {
        let standard = &keys.bootstrapping;
        let mut bootstrapping = FourierLweBootstrapKey::new(
            standard.input_lwe_dimension(),
            standard.glwe_size(),
            standard.polynomial_size(),
            standard.decomposition_base_log(),
            standard.decomposition_level_count(),
        );
        par_convert_standard_lwe_bootstrap_key_to_fourier(standard, &mut bootstrapping);
        Self { key_switching: &keys.key_switching, bootstrapping, fft: Fft::new(standard.polynomial_size()) }
    }

    /// Switches a whole batch, with the key in the outer loop. The library's key switch computes the same sum, but for
    /// one ciphertext at a time.
    fn switch_keys(&self, sums: &[&[u64]]) -> Vec<LweCiphertextOwned<u64>> {
        let key = self.key_switching;
        let digits = SignedDecomposer::new(key.decomposition_base_log(), key.decomposition_level_count());
        let body_alone = |sum: &&[u64]| {
            let body = Plaintext(sum[sum.len() - 1]);
            allocate_and_trivially_encrypt_new_lwe_ciphertext(key.output_lwe_size(), body, key.ciphertext_modulus())
        };
        let mut switched: Vec<_> = sums.iter().map(body_alone).collect();
        for (position, levels) in key.iter().enumerate() {
            for (result, sum) in switched.iter_mut().zip(sums) {
                for (level, digit) in levels.iter().zip(digits.decompose(sum[position])) {
                    slice_wrapping_sub_scalar_mul_assign(result.as_mut(), level.as_ref(), digit.value());
                }
            }
        }
        switched
    }

    /// `sums` holds one ciphertext for each of the combinations that `indices` names.
    pub fn rotate(&self, tables: &Tables, indices: &[usize], sums: &[u64]) -> Vec<Ciphertext> {
        let (size, degree) = (self.bootstrapping.glwe_size(), self.bootstrapping.polynomial_size());
        let modulus = tables.parameters.ciphertext_modulus;
        // The centred switch also subtracts half a coefficient, which puts each value in the very middle of its span of
        // the test vector. That holds for shared blind rotations and parities too, whose spans end at the same places.
        let switch_modulus = if centres_modulus_switch(&tables.parameters) {
            lwe_ciphertext_centered_binary_modulus_switch::<u64, usize, Vec<u64>>
        } else {
            lwe_ciphertext_modulus_switch::<u64, usize, Vec<u64>>
        };
        let switched: Vec<_> = self
            .switch_keys(&sums.chunks(tables.lwe_size().0).collect::<Vec<_>>())
            .into_iter()
            .map(|small| switch_modulus(small, degree.to_blind_rotation_input_modulus_log()))
            .collect();

        let count = GlweCiphertextCount(indices.len());
        let mut accumulators = GlweCiphertextList::new(0, size, degree, count, modulus);
        for (mut accumulator, &index) in accumulators.iter_mut().zip(indices) {
            accumulator.as_mut().copy_from_slice(tables.test_vectors.get(tables.test_vector(index)).as_ref());
        }
        let (fft, mut buffers) = (self.fft.as_view(), ComputationBuffers::new());
        let needed = batch_programmable_bootstrap_lwe_ciphertext_mem_optimized_requirement::<u64>(
            size,
            degree,
            CiphertextCount(count.0),
            fft,
        );
        buffers.resize(needed.unaligned_bytes_required());
        self.bootstrapping.as_view().batch_blind_rotate_assign(
            accumulators.as_mut_view(),
            &switched,
            fft,
            buffers.stack(),
        );

        let result = |(accumulator, &index): (GlweCiphertextView<u64>, &usize)| {
            if tables.is_shared(index) {
                return accumulator.as_ref().to_vec();
            }
            let mut sample = LweCiphertext::new(0, tables.lwe_size(), modulus);
            extract_lwe_sample_from_glwe_ciphertext(&accumulator, &mut sample, MonomialDegree(0));
            tables.finish(index, sample.into_container())
        };
        accumulators.iter().zip(indices).map(result).collect()
    }
}
