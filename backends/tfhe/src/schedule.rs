//! Tracks which operations have run and which may run. The earliest ready blind rotations go first, which keeps few
//! ciphertexts alive.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::sync::Arc;
use std::time::Instant;

use runner::client::Ciphertext;
use runner::files::{Circuit, Primitive};
use runner::tables::Tables;

use crate::engine::Layout;

pub type Wire = Arc<Ciphertext>;

/// One blind rotation of a wave.
pub struct Task {
    pub index: usize,
    pub operands: Vec<Wire>,
}

/// The operations that read each wire.
pub fn users_of(circuit: &Circuit) -> Vec<Vec<usize>> {
    let mut users = vec![Vec::new(); circuit.operations.len()];
    for (index, operation) in circuit.operations.iter().enumerate() {
        operation.args.iter().for_each(|&arg| users[arg].push(index));
    }
    users
}

pub struct Schedule<'a> {
    circuit: &'a Circuit,
    tables: &'a Tables<'a>,
    users: &'a [Vec<usize>],
    inputs: &'a [Wire],
    layout: Layout,
    start: Instant,

    wires: Vec<Option<Wire>>,
    waiting_for: Vec<usize>,
    uses_left: Vec<usize>,
    /// The index of the next barrier. No operation from there on may start yet.
    barrier: usize,
    /// The operations whose last operand has just been computed.
    enabled: Vec<usize>,
    ready: BinaryHeap<Reverse<usize>>,
    /// The size of the next waves, chosen from the number of blind rotations that were ready when a wave last ended.
    wave_size: usize,
    waves_under_way: Vec<usize>,

    pub finished: usize,
    /// The seconds from the start until each barrier was passed.
    pub barriers: Vec<f64>,
    /// For each device, how many waves and how many blind rotations it ran.
    pub waves: Vec<(usize, usize)>,
}

impl<'a> Schedule<'a> {
    pub fn new(
        circuit: &'a Circuit,
        tables: &'a Tables,
        users: &'a [Vec<usize>],
        inputs: &'a [Wire],
        layout: Layout,
    ) -> Self {
        let start = Instant::now();
        let mut uses_left: Vec<usize> = users.iter().map(Vec::len).collect();
        circuit.outputs.iter().for_each(|&output| uses_left[output] += 1);
        let mut schedule = Self {
            circuit,
            tables,
            users,
            inputs,
            layout,
            start,
            wires: vec![None; users.len()],
            waiting_for: circuit.operations.iter().map(|operation| operation.args.len()).collect(),
            uses_left,
            barrier: 0,
            enabled: Vec::new(),
            ready: BinaryHeap::new(),
            wave_size: 0,
            waves_under_way: vec![0; layout.devices],
            finished: 0,
            barriers: Vec::new(),
            waves: vec![(0, 0); layout.devices],
        };
        schedule.advance();
        schedule
    }

    pub fn seconds(&self) -> f64 {
        self.start.elapsed().as_secs_f64()
    }

    pub fn is_over(&self) -> bool {
        self.finished == self.circuit.operations.len()
    }

    /// The least busy devices go first, and a busy one takes only a wave that is worth overlapping.
    pub fn has_wave_for(&self, device: usize) -> bool {
        let under_way = self.waves_under_way[device];
        let fewest = if under_way == 0 { 1 } else { self.layout.smallest_overlap() };
        self.ready.len() >= fewest && self.waves_under_way.iter().all(|&other| other >= under_way)
    }

    pub fn start_wave(&mut self, device: usize) -> Vec<Task> {
        let mut wave = Vec::new();
        while wave.len() < self.wave_size
            && let Some(Reverse(index)) = self.ready.pop()
        {
            wave.push(Task { index, operands: self.operands(index) });
        }
        self.waves_under_way[device] += 1;
        self.waves[device].0 += 1;
        self.waves[device].1 += wave.len();
        wave
    }

    /// Records a wave's results. A shared blind rotation has no result of its own, but its extracted tables do.
    pub fn end_wave(&mut self, device: usize, results: Vec<(usize, Option<Wire>)>) {
        for (index, result) in results {
            match result {
                Some(wire) => self.finish(index, wire),
                None => self.finished += 1,
            }
        }
        self.waves_under_way[device] -= 1;
        self.advance();
    }

    pub fn use_wire(&mut self, wire: usize) -> Wire {
        self.uses_left[wire] -= 1;
        let ciphertext = if self.uses_left[wire] == 0 { self.wires[wire].take() } else { self.wires[wire].clone() };
        ciphertext.expect("a wire is used only after it is computed")
    }

    fn operands(&mut self, index: usize) -> Vec<Wire> {
        self.circuit.operations[index].args.iter().map(|&arg| self.use_wire(arg)).collect()
    }

    fn finish(&mut self, index: usize, result: Wire) {
        self.wires[index] = (self.uses_left[index] > 0).then_some(result);
        for &user in &self.users[index] {
            self.waiting_for[user] -= 1;
            if self.waiting_for[user] == 0 && user < self.barrier {
                self.enabled.push(user);
            }
        }
        self.finished += 1;
    }

    /// Runs every ready operation that needs no blind rotation, and passes each barrier that has been reached.
    fn advance(&mut self) {
        loop {
            while let Some(index) = self.enabled.pop() {
                self.enable(index);
            }
            match self.circuit.operations.get(self.barrier).map(|operation| operation.op) {
                Some(Primitive::Barrier) if self.finished == self.barrier => {
                    self.barriers.push(self.seconds());
                    self.finished += 1;
                }
                Some(Primitive::Barrier) | None => break,
                Some(_) if self.waiting_for[self.barrier] == 0 => self.enabled.push(self.barrier),
                Some(_) => {}
            }
            self.barrier += 1;
        }
        self.wave_size = self.layout.wave_size(self.ready.len());
    }

    fn enable(&mut self, index: usize) {
        let operation = &self.circuit.operations[index];
        match operation.op {
            Primitive::Input => self.finish(index, self.inputs[operation.with].clone()),
            Primitive::Linear => {
                let mut sum = Vec::new();
                self.tables.sum(operation.with, &self.operands(index), &mut sum);
                self.finish(index, Arc::new(sum));
            }
            Primitive::Bootstrap | Primitive::BlindRotate => self.ready.push(Reverse(index)),
            Primitive::Barrier => unreachable!("`advance` passes barriers"),
            Primitive::Extract => unreachable!("the wave of a blind rotation extracts its tables"),
        }
    }
}
