//! Runs one primitive at a time on the CPU, as generated source calls them. The evaluator needs only the public keys.

use crate::client::{Ciphertext, PublicKeys};
use crate::cpu::Cpu;
use crate::files::Circuit;
use crate::tables::Tables;

pub struct Evaluator<'a> {
    tables: Tables<'a>,
    cpu: Cpu<'a>,
}

impl<'a> Evaluator<'a> {
    pub fn new(keys: &'a PublicKeys, circuit: &'a Circuit) -> Self {
        Self { tables: Tables::new(keys.parameters, circuit), cpu: Cpu::new(keys) }
    }

    pub fn linear(&self, index: usize, operands: &[&Ciphertext]) -> Ciphertext {
        let mut sum = Vec::new();
        self.tables.sum(index, operands, &mut sum);
        sum
    }

    pub fn bootstrap(&self, index: usize, operands: &[&Ciphertext]) -> Ciphertext {
        self.cpu.rotate(&self.tables, &[index], &self.linear(index, operands)).remove(0)
    }

    /// A blind rotation's combination has no table, so `bootstrap` returns the accumulator for `extract`.
    pub fn blind_rotate(&self, index: usize, operands: &[&Ciphertext]) -> Ciphertext {
        self.bootstrap(index, operands)
    }

    pub fn extract(&self, index: usize, operands: &[&Ciphertext]) -> Ciphertext {
        self.tables.extract(index, operands[0])
    }
}
