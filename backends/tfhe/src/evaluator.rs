//! The two CGGI primitives on TFHE-rs, from the public keys alone.

use tfhe::core_crypto::algorithms::slice_algorithms::slice_wrapping_add_scalar_mul_assign;
use tfhe::core_crypto::prelude::*;

use crate::client::{Ciphertext, PublicKeys, step, value_count};
use crate::files::Combination;

pub struct Evaluator<'a> {
    keys: &'a PublicKeys,
    bootstrapping: FourierLweBootstrapKeyOwned,
    combinations: &'a [Combination],
    /// One for each combination.
    tables: Vec<GlweCiphertextOwned<u64>>,
}

impl<'a> Evaluator<'a> {
    pub fn new(keys: &'a PublicKeys, combinations: &'a [Combination]) -> Self {
        let (standard, parameters) = (&keys.bootstrapping, &keys.parameters);
        let mut bootstrapping = FourierLweBootstrapKey::new(
            standard.input_lwe_dimension(),
            standard.glwe_size(),
            standard.polynomial_size(),
            standard.decomposition_base_log(),
            standard.decomposition_level_count(),
        );
        par_convert_standard_lwe_bootstrap_key_to_fourier(standard, &mut bootstrapping);
        let encode = |combination: &Combination| {
            generate_programmable_bootstrap_glwe_lut(
                standard.polynomial_size(),
                standard.glwe_size(),
                value_count(parameters) as usize,
                parameters.ciphertext_modulus,
                step(parameters),
                |value| combination.table.get(value as usize).copied().unwrap_or(0),
            )
        };
        Self { keys, bootstrapping, combinations, tables: combinations.iter().map(encode).collect() }
    }

    pub fn combine(&self, index: usize, operands: &[&Ciphertext]) -> Ciphertext {
        let (combination, parameters) = (&self.combinations[index], &self.keys.parameters);
        let offset = Plaintext((combination.offset as u64).wrapping_mul(step(parameters)));
        let mut sum = allocate_and_trivially_encrypt_new_lwe_ciphertext(
            operands[0].lwe_size(),
            offset,
            parameters.ciphertext_modulus,
        );
        for (operand, &weight) in operands.iter().zip(&combination.weights) {
            slice_wrapping_add_scalar_mul_assign(sum.as_mut(), operand.as_ref(), weight as u64);
        }
        if !combination.table.is_empty() {
            let mut switched =
                Ciphertext::new(0, self.keys.key_switching.output_lwe_size(), parameters.ciphertext_modulus);
            keyswitch_lwe_ciphertext(&self.keys.key_switching, &sum, &mut switched);
            programmable_bootstrap_lwe_ciphertext(&switched, &mut sum, &self.tables[index], &self.bootstrapping);
        }
        sum
    }
}
