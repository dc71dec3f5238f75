//! Evaluates a circuit in waves: each worker takes its share of the ready blind rotations, and runs them as one batch.

use std::sync::{Arc, Condvar, Mutex};

use runner::files::Circuit;
use runner::tables::Tables;

use crate::engine::{Engine, Worker};
use crate::schedule::{Schedule, Task, Wire, users_of};

const SECONDS_BETWEEN_REPORTS: f64 = 0.25;

pub struct Evaluation {
    pub outputs: Vec<Wire>,
    pub seconds: f64,
    pub barriers: Vec<f64>,
    pub waves: Vec<(usize, usize)>,
}

pub struct Executor<'a> {
    circuit: &'a Circuit,
    tables: Tables<'a>,
    engine: Box<dyn Engine + 'a>,
    users: Vec<Vec<usize>>,
}

impl<'a> Executor<'a> {
    pub fn new(circuit: &'a Circuit, tables: Tables<'a>, engine: Box<dyn Engine + 'a>) -> Self {
        Self { circuit, tables, engine, users: users_of(circuit) }
    }

    /// `report` gets the number of finished operations, a few times a second.
    pub fn evaluate(&self, inputs: &[Wire], report: impl Fn(usize) + Sync) -> Evaluation {
        let layout = self.engine.layout();
        let shared = Mutex::new(Schedule::new(self.circuit, &self.tables, &self.users, inputs, layout));
        let changed = Condvar::new();
        let work = |worker: Worker| {
            let (mut sums, mut next_report) = (Vec::new(), SECONDS_BETWEEN_REPORTS);
            let must_wait = |schedule: &mut Schedule| !schedule.is_over() && !schedule.has_wave_for(worker.device);
            loop {
                let mut schedule = changed.wait_while(shared.lock().unwrap(), must_wait).unwrap();
                if schedule.is_over() {
                    return;
                }
                let wave = schedule.start_wave(worker.device);
                drop(schedule);
                changed.notify_all();

                let results = self.run_wave(worker, wave, &mut sums);

                let mut schedule = shared.lock().unwrap();
                schedule.end_wave(worker.device, results);
                if schedule.seconds() > next_report {
                    next_report = schedule.seconds() + SECONDS_BETWEEN_REPORTS;
                    report(schedule.finished);
                }
                changed.notify_all();
            }
        };
        std::thread::scope(|scope| {
            for number in 1..layout.devices * layout.streams {
                scope.spawn(move || work(Worker { device: number % layout.devices, stream: number / layout.devices }));
            }
            work(Worker { device: 0, stream: 0 });
        });

        let mut schedule = shared.into_inner().unwrap();
        let outputs = self.circuit.outputs.iter().map(|&output| schedule.use_wire(output)).collect();
        Evaluation { outputs, seconds: schedule.seconds(), barriers: schedule.barriers, waves: schedule.waves }
    }

    /// `sums` is the worker's own buffer, kept because fresh memory is slow to touch.
    fn run_wave(&self, worker: Worker, wave: Vec<Task>, sums: &mut Vec<u64>) -> Vec<(usize, Option<Wire>)> {
        let combination = |index: usize| self.circuit.operations[index].with;
        let indices: Vec<_> = wave.iter().map(|task| task.index).collect();
        let combinations: Vec<_> = indices.iter().copied().map(combination).collect();
        sums.clear();
        wave.into_iter().for_each(|task| self.tables.sum(combination(task.index), &task.operands, sums));

        let mut results = Vec::new();
        for (rotated, index) in self.engine.rotate(worker, &self.tables, &combinations, sums).into_iter().zip(indices) {
            if self.tables.is_shared(combination(index)) {
                let extract = |&user: &usize| (user, Some(Arc::new(self.tables.extract(combination(user), &rotated))));
                results.extend(self.users[index].iter().map(extract));
                results.push((index, None));
            } else {
                results.push((index, Some(Arc::new(rotated))));
            }
        }
        results
    }

    /// Measures the engine's bootstraps per second. Returns `None` for a circuit with no blind rotation.
    pub fn raw_rate(&self, sum: &[u64]) -> Option<f64> {
        let first = self.circuit.operations.iter().find(|operation| operation.op.rotates())?;
        Some(self.engine.raw_rate(&self.tables, first.with, sum))
    }
}
