//! What the executor asks of the hardware that runs blind rotations, and how their batches (waves) are sized for it.

use std::time::Instant;

use runner::client::Ciphertext;
use runner::cpu::Cpu;
use runner::tables::Tables;

#[derive(Clone, Copy)]
pub struct Layout {
    /// The number of GPUs, or of CPU threads.
    pub devices: usize,
    /// The number of waves that one device may have under way.
    pub streams: usize,
    pub largest_wave: usize,
}

impl Layout {
    /// A CPU wave has at most eight blind rotations, since more accumulators would not fit in a core's cache.
    pub fn threads(count: usize) -> Self {
        Self { devices: count, streams: 1, largest_wave: 8 }
    }

    /// Several waves overlap, so that the GPU works on one while the host sums and copies the others.
    pub fn gpus(count: usize) -> Self {
        Self { devices: count, streams: 4, largest_wave: 1056 }
    }

    /// The most blind rotations that a device takes as one wave while it has streams to spare: 264 on a GPU.
    fn part(self) -> usize {
        self.largest_wave / self.streams
    }

    /// Splits the ready blind rotations evenly over the devices, and each device's share evenly over its streams.
    pub fn wave_size(self, ready: usize) -> usize {
        let share = ready.div_ceil(self.devices);
        share.div_ceil(share.div_ceil(self.part()).clamp(1, self.streams)).min(self.largest_wave)
    }

    /// The smallest wave that a busy device takes. A smaller one would hold a stream nearly as long as a wave of
    /// `part()` blind rotations does.
    pub fn smallest_overlap(self) -> usize {
        self.part() / 4
    }
}

#[derive(Clone, Copy)]
pub struct Worker {
    pub device: usize,
    #[cfg_attr(not(feature = "gpu"), expect(dead_code))]
    pub stream: usize,
}

pub trait Engine: Sync {
    fn layout(&self) -> Layout;
    /// `sums` holds one ciphertext for each of the combinations that `indices` names.
    fn rotate(&self, worker: Worker, tables: &Tables, indices: &[usize], sums: &[u64]) -> Vec<Ciphertext>;
    /// Measures bootstraps per second on copies of one sum, with no scheduling, summing or transfer.
    fn raw_rate(&self, tables: &Tables, index: usize, sum: &[u64]) -> f64;
}

pub struct Cores<'a> {
    pub cpu: Cpu<'a>,
    pub layout: Layout,
}

impl Engine for Cores<'_> {
    fn layout(&self) -> Layout {
        self.layout
    }

    fn rotate(&self, _: Worker, tables: &Tables, indices: &[usize], sums: &[u64]) -> Vec<Ciphertext> {
        self.cpu.rotate(tables, indices, sums)
    }

    fn raw_rate(&self, tables: &Tables, index: usize, sum: &[u64]) -> f64 {
        let (count, start) = (Layout::threads(1).largest_wave, Instant::now());
        self.cpu.rotate(tables, &vec![index; count], &sum.repeat(count));
        (self.layout.devices * count) as f64 / start.elapsed().as_secs_f64()
    }
}
