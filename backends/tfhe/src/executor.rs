//! Evaluates a circuit on a pool of threads, freeing each ciphertext after its last use.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::sync::{Arc, Condvar, Mutex};
use std::time::Instant;

use runner::client::Ciphertext;
use runner::evaluator::Evaluator;
use runner::files::{Circuit, Primitive};

const SECONDS_BETWEEN_REPORTS: f64 = 0.25;

pub struct Evaluation {
    pub outputs: Vec<Arc<Ciphertext>>,
    pub seconds: f64,
    /// When each barrier was passed.
    pub barriers: Vec<f64>,
}

/// What has run and what may run. The earliest ready operation goes first, which keeps few ciphertexts alive.
struct Schedule<'a> {
    circuit: &'a Circuit,
    start: Instant,
    next_report: f64,
    users: Vec<Vec<usize>>,
    wires: Vec<Option<Arc<Ciphertext>>>,
    waiting_for: Vec<usize>,
    uses_left: Vec<usize>,
    ready: BinaryHeap<Reverse<usize>>,
    finished: usize,
    /// Nothing from here on may start yet.
    barrier: usize,
    barriers: Vec<f64>,
}

impl<'a> Schedule<'a> {
    fn new(circuit: &'a Circuit) -> Self {
        let operations = &circuit.operations;
        let mut users = vec![Vec::new(); operations.len()];
        for (index, operation) in operations.iter().enumerate() {
            operation.args.iter().for_each(|&arg| users[arg].push(index));
        }
        let mut uses_left: Vec<usize> = users.iter().map(Vec::len).collect();
        circuit.outputs.iter().for_each(|&output| uses_left[output] += 1);
        let mut schedule = Self {
            circuit,
            start: Instant::now(),
            next_report: SECONDS_BETWEEN_REPORTS,
            users,
            wires: vec![None; operations.len()],
            waiting_for: operations.iter().map(|operation| operation.args.len()).collect(),
            uses_left,
            ready: (0..operations.len()).filter(|&i| operations[i].op == Primitive::Input).map(Reverse).collect(),
            finished: 0,
            barrier: 0,
            barriers: Vec::new(),
        };
        schedule.pass_barriers();
        schedule
    }

    fn seconds(&self) -> f64 {
        self.start.elapsed().as_secs_f64()
    }

    fn is_over(&self) -> bool {
        self.finished == self.circuit.operations.len()
    }

    fn can_start(&self) -> bool {
        self.ready.peek().is_some_and(|&Reverse(index)| index < self.barrier)
    }

    fn use_wire(&mut self, wire: usize) -> Arc<Ciphertext> {
        self.uses_left[wire] -= 1;
        let ciphertext = if self.uses_left[wire] == 0 { self.wires[wire].take() } else { self.wires[wire].clone() };
        ciphertext.expect("a wire is used only after it is computed")
    }

    fn finish(&mut self, index: usize, result: Arc<Ciphertext>) {
        self.wires[index] = (self.uses_left[index] > 0).then_some(result);
        for &user in &self.users[index] {
            self.waiting_for[user] -= 1;
            if self.waiting_for[user] == 0 {
                self.ready.push(Reverse(user));
            }
        }
        self.finished += 1;
        self.pass_barriers();
    }

    fn pass_barriers(&mut self) {
        while let Some(operation) = self.circuit.operations.get(self.barrier) {
            if operation.op == Primitive::Barrier {
                if self.finished < self.barrier {
                    return;
                }
                self.barriers.push(self.seconds());
                self.finished += 1;
            }
            self.barrier += 1;
        }
    }
}

/// `report` gets the number of finished operations, a few times a second.
pub fn evaluate(
    circuit: &Circuit,
    evaluator: &Evaluator,
    inputs: &[Arc<Ciphertext>],
    threads: usize,
    report: impl Fn(usize) + Sync,
) -> Evaluation {
    let shared = Mutex::new(Schedule::new(circuit));
    let changed = Condvar::new();
    let work = || {
        loop {
            let mut schedule = changed
                .wait_while(shared.lock().unwrap(), |schedule| !schedule.is_over() && !schedule.can_start())
                .unwrap();
            let Some(Reverse(index)) = schedule.ready.pop() else { return };
            let operation = &circuit.operations[index];
            let operands: Vec<_> = operation.args.iter().map(|&arg| schedule.use_wire(arg)).collect();
            drop(schedule);

            let result = match operation.op {
                Primitive::Input => inputs[operation.with].clone(),
                _ => Arc::new(evaluator.combine(operation.with, &operands.iter().map(Arc::as_ref).collect::<Vec<_>>())),
            };

            let mut schedule = shared.lock().unwrap();
            schedule.finish(index, result);
            if schedule.seconds() > schedule.next_report {
                schedule.next_report = schedule.seconds() + SECONDS_BETWEEN_REPORTS;
                report(schedule.finished);
            }
            changed.notify_all();
        }
    };
    std::thread::scope(|scope| {
        for _ in 1..threads {
            scope.spawn(work);
        }
        work();
    });

    let mut schedule = shared.into_inner().unwrap();
    let outputs = circuit.outputs.iter().map(|&output| schedule.use_wire(output)).collect();
    Evaluation { outputs, seconds: schedule.seconds(), barriers: schedule.barriers }
}
