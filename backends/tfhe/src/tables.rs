//! The host's share of each primitive: sums, test vectors and extraction. docs/boolean.md has the arithmetic.

use std::borrow::Borrow;
use std::collections::HashMap;

use tfhe::core_crypto::algorithms::slice_algorithms::slice_wrapping_add_scalar_mul_assign;
use tfhe::core_crypto::prelude::*;
use tfhe::shortint::ClassicPBSParameters;

use crate::client::{Ciphertext, lwe_size, step, value_count};
use crate::files::{Circuit, Combination};

/// A table as a blind rotation needs it: its middle value is subtracted, so that it changes sign half way round the
/// torus. The values and the middle are both doubled, so that they stay integers.
struct Centred {
    values: Vec<i64>,
    middle: i64,
}

impl Centred {
    fn new(combination: &Combination, count: usize) -> Self {
        let table = &combination.table;
        // A shared blind rotation has a constant test vector of one half, from which every table can be extracted.
        let Some(&last) = table.last() else { return Self { values: vec![1; count], middle: 0 } };
        let middle = table[0] + table.get(count).unwrap_or(&last);
        let entry = |value: usize| if combination.parity { table[0] } else { *table.get(value).unwrap_or(&last) };
        Self { values: (0..count).map(|value| 2 * entry(value) - middle).collect(), middle }
    }
}

pub struct Tables<'a> {
    pub parameters: ClassicPBSParameters,
    pub test_vectors: GlweCiphertextListOwned<u64>,
    combinations: &'a [Combination],
    centred: Vec<Centred>,
    /// For each combination that takes a blind rotation, the index of its test vector.
    places: HashMap<usize, usize>,
}

impl<'a> Tables<'a> {
    pub fn new(parameters: ClassicPBSParameters, circuit: &'a Circuit) -> Self {
        let (count, modulus) = (value_count(&parameters) as usize, parameters.ciphertext_modulus);
        let (degree, size) = (parameters.polynomial_size, parameters.glwe_dimension.to_glwe_size());
        let centred: Vec<_> = circuit.combinations.iter().map(|combination| Centred::new(combination, count)).collect();
        let (mut words, mut known, mut places) = (Vec::new(), HashMap::new(), HashMap::new());
        for operation in circuit.operations.iter().filter(|operation| operation.op.rotates()) {
            let (values, next) = (&centred[operation.with].values, known.len());
            let place = known.entry(values).or_insert_with(|| {
                let entry = |value: u64| (values[value as usize] as u64).wrapping_mul(step(&parameters) / 2);
                words.extend(
                    generate_programmable_bootstrap_glwe_lut(degree, size, count, modulus, 1, entry).into_container(),
                );
                next
            });
            places.insert(operation.with, *place);
        }
        let test_vectors = GlweCiphertextList::from_container(words, size, degree, modulus);
        Self { parameters, test_vectors, combinations: &circuit.combinations, centred, places }
    }

    pub fn lwe_size(&self) -> LweSize {
        lwe_size(&self.parameters)
    }

    pub fn test_vector(&self, index: usize) -> usize {
        self.places[&index]
    }

    /// Whether a blind rotation leaves its accumulator for tables to be extracted from.
    pub fn is_shared(&self, index: usize) -> bool {
        self.combinations[index].table.is_empty()
    }

    fn add_half_steps(&self, ciphertext: &mut [u64], count: i64) {
        let body = &mut ciphertext[self.lwe_size().0 - 1];
        *body = body.wrapping_add((count as u64).wrapping_mul(step(&self.parameters) / 2));
    }

    /// Computes a combination's weighted sum, and appends that ciphertext to `words`.
    pub fn sum(&self, index: usize, operands: &[impl Borrow<Ciphertext>], words: &mut Vec<u64>) {
        let combination = &self.combinations[index];
        // A parity counts in halves of the torus, starting from the middle of the first half.
        let scale = if combination.parity { value_count(&self.parameters) as i64 } else { 1 };
        let start = words.len();
        words.resize(start + self.lwe_size().0, 0);
        for (operand, &weight) in operands.iter().zip(&combination.weights) {
            slice_wrapping_add_scalar_mul_assign(&mut words[start..], operand.borrow(), (weight * scale) as u64);
        }
        self.add_half_steps(&mut words[start..], 2 * combination.offset * scale + scale - 1);
    }

    /// Turns the first sample of a blind rotation's accumulator into the table's value.
    pub fn finish(&self, index: usize, mut sample: Ciphertext) -> Ciphertext {
        self.add_half_steps(&mut sample, self.centred[index].middle);
        sample
    }

    /// Computes a table's value from a shared blind rotation, adding one sample wherever the table changes.
    pub fn extract(&self, index: usize, accumulator: &[u64]) -> Ciphertext {
        let (degree, modulus) = (self.parameters.polynomial_size, self.parameters.ciphertext_modulus);
        let accumulator = GlweCiphertext::from_container(accumulator, degree, modulus);
        let values = &self.centred[index].values;
        let mut sample = LweCiphertext::new(0, self.lwe_size(), modulus);
        let mut sum = vec![0; self.lwe_size().0];
        for ahead in 0..values.len() {
            // The sample taken `ahead` values along the accumulator changes sign `ahead` values before the table's end.
            let after = if ahead == 0 { -values[0] } else { values[values.len() - ahead] };
            let change = (values[values.len() - ahead - 1] - after) / 2;
            if change != 0 {
                let place = MonomialDegree(ahead * degree.0 / values.len());
                extract_lwe_sample_from_glwe_ciphertext(&accumulator, &mut sample, place);
                slice_wrapping_add_scalar_mul_assign(&mut sum, sample.as_ref(), change as u64);
            }
        }
        self.finish(index, sum)
    }
}
